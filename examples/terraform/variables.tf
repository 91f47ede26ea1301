variable "size" {
  type    = number
  default = 9
}

variable "zones" {
  type    = list(string)
  default = ["ru-central1-a", "ru-central1-b", "ru-central1-d"]
}

# These have no default, and the simulation does not need them.

variable "service_account_id" {
  type = string
}

variable "image_id" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}
