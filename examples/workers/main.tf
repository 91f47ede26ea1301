# Workers that scale by the length of a queue. docs/service.md finds what preemptible VMs save.

resource "yandex_compute_instance_group" "workers" {
  name               = "workers"
  service_account_id = var.service_account_id

  instance_template {
    platform_id = "standard-v3"

    resources {
      cores  = 2
      memory = 2
    }

    boot_disk {
      initialize_params {
        image_id = var.image_id
      }
    }

    network_interface {
      subnet_ids = var.subnet_ids
    }
  }

  scale_policy {
    auto_scale {
      auto_scale_type        = "REGIONAL"
      initial_size           = 9
      min_zone_size          = 3
      max_size               = 18
      measurement_duration   = 60
      stabilization_duration = 600

      custom_rule {
        rule_type   = "WORKLOAD"
        metric_type = "GAUGE"
        metric_name = "queue.messages.stored_count"
        service     = "message-queue"
        labels      = { queue = "jobs" }
        target      = 10
      }
    }
  }

  allocation_policy {
    zones = ["ru-central1-a", "ru-central1-b", "ru-central1-d"]
  }

  deploy_policy {
    max_unavailable = 3
    max_expansion   = 0
  }

  health_check {
    interval            = 10
    timeout             = 5
    unhealthy_threshold = 3
    healthy_threshold   = 2

    http_options {
      port = 8080
      path = "/alive"
    }
  }

  max_checking_health_duration = 1800
}

variable "service_account_id" {}
variable "image_id" {}
variable "subnet_ids" {}
