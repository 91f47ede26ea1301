locals {
  zones = ["ru-central1-a", "ru-central1-b", "ru-central1-d"]
}

resource "yandex_vpc_security_group" "site" {
  ingress {
    protocol       = "TCP"
    port           = 443
    v4_cidr_blocks = ["10.0.0.0/8"]
  }
  ingress {
    protocol       = "TCP"
    port           = 22
    v4_cidr_blocks = ["10.9.0.0/24"]
  }
}

resource "yandex_vpc_security_group_rule" "probes" {
  security_group_binding = yandex_vpc_security_group.site.id
  direction              = "ingress"
  protocol               = "TCP"
  from_port              = 8000
  to_port                = 8099
  v4_cidr_blocks         = ["198.18.235.0/24", "198.18.248.0/24"]
}

resource "yandex_compute_instance_group" "site" {
  name        = "site"
  description = "The public site"
  instance_template {
    platform_id = "standard-v3"
    resources {
      cores         = 4
      core_fraction = 100
      memory        = 8
    }
    network_interface {
      security_group_ids = [yandex_vpc_security_group.site.id]
    }
    scheduling_policy {
      preemptible = false
    }
  }
  scale_policy {
    fixed_scale {
      size = 6
    }
  }
  allocation_policy {
    zones = local.zones
  }
  deploy_policy {
    max_unavailable = 1
    max_expansion   = 2
  }
  health_check {
    interval            = 10
    timeout             = 5
    unhealthy_threshold = 3
    http_options {
      port = 8010
      path = "/alive"
    }
  }
  max_checking_health_duration = 1200
  load_balancer {
    target_group_name = "site"
  }
}

resource "yandex_lb_network_load_balancer" "site" {
  listener {
    name = "tls"
    port = 443
  }
  attached_target_group {
    target_group_id = yandex_compute_instance_group.site.load_balancer[0].target_group_id
    healthcheck {
      name = "ready"
      http_options {
        port = 8020
        path = "/ready"
      }
    }
  }
}
