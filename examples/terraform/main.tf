# A web group behind a network balancer. docs/tutorial.md chooses its deploy policy.

terraform {
  required_providers {
    yandex = {
      source = "yandex-cloud/yandex"
    }
  }
}

resource "yandex_compute_instance_group" "shop" {
  name               = "shop"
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
    fixed_scale {
      size = var.size
    }
  }

  allocation_policy {
    zones = var.zones
  }

  deploy_policy {
    max_unavailable = 1
    max_expansion   = 0
  }

  health_check {
    interval            = 5
    timeout             = 3
    unhealthy_threshold = 3
    healthy_threshold   = 2

    http_options {
      port = 8080
      path = "/alive"
    }
  }

  max_checking_health_duration = 1800

  load_balancer {
    target_group_name = "shop"
  }
}

resource "yandex_lb_network_load_balancer" "shop" {
  name = "shop"

  listener {
    name        = "http"
    port        = 80
    target_port = 8080

    external_address_spec {
      ip_version = "ipv4"
    }
  }

  attached_target_group {
    target_group_id = yandex_compute_instance_group.shop.load_balancer[0].target_group_id

    healthcheck {
      name = "ready"

      http_options {
        port = 8080
        path = "/ready"
      }
    }
  }
}
