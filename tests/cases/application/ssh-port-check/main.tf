# The group checks SSH, and the application is on port 8080.
resource "yandex_compute_instance_group" "shop" {
  service_account_id = "sa"
  instance_template {
    platform_id = "standard-v3"
  }
  allocation_policy {
    zones = ["ru-central1-a", "ru-central1-b"]
  }
  deploy_policy {
    max_unavailable = 1
    max_expansion   = 1
  }
  scale_policy {
    fixed_scale { size = 4 }
  }
  max_checking_health_duration = 600
  health_check {
    interval            = 10
    timeout             = 5
    unhealthy_threshold = 4
    tcp_options { port = 22 }
  }
  load_balancer {
    target_group_name            = "shop"
    max_opening_traffic_duration = 600
  }
}
resource "yandex_lb_network_load_balancer" "shop" {
  attached_target_group {
    target_group_id = yandex_compute_instance_group.shop.load_balancer[0].target_group_id
    healthcheck {
      name = "app"
      http_options {
        port = 8080
        path = "/ready"
      }
    }
  }
}
