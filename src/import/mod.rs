//! Readers of real definitions: Terraform, and the YAML and JSON of the service.
