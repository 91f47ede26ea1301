//! Where the service's specification and its Terraform resource differ in their keys.

use crate::model::GroupKind;

pub(super) struct Dialect {
    pub kind: GroupKind,
    pub is_terraform: bool,
    /// Every key at the top of a group, separated by spaces.
    pub keys: &'static str,
    pub health_checks: &'static str,
    /// The section that holds `max_checking_health_duration`, unless it is at the top.
    pub checks_section: Option<&'static str>,
    pub network_balancer: &'static str,
    pub application_balancer: &'static str,
    pub cpu_target: &'static str,
    pub custom_rules: &'static str,
    /// The paths, separated by spaces, of secondary disks, fixed addresses and pools of tags.
    pub state: &'static str,
}

pub(super) const SERVICE: Dialect = Dialect {
    kind: GroupKind::Instances,
    is_terraform: false,
    keys: "id folder_id created_at name description labels instance_template scale_policy \
           deploy_policy allocation_policy load_balancer_state managed_instances_state \
           load_balancer_spec health_checks_spec service_account_id status variables \
           deletion_protection application_load_balancer_spec application_load_balancer_state \
           auto_healing_policy disable_zone_statuses @type",
    health_checks: "health_checks_spec.health_check_specs",
    checks_section: Some("health_checks_spec"),
    network_balancer: "load_balancer_spec",
    application_balancer: "application_load_balancer_spec",
    cpu_target: "cpu_utilization_rule.utilization_target",
    custom_rules: "custom_rules",
    state: "instance_template.secondary_disk_specs allocation_policy.zones.instance_tags_pool \
            instance_template.network_interface_specs.primary_v4_address_spec.address \
            instance_template.network_interface_specs.primary_v6_address_spec.address \
            instance_template.network_interface_specs.primary_v4_address_spec.one_to_one_nat_spec.address",
};

pub(super) const TERRAFORM: Dialect = Dialect {
    kind: GroupKind::Instances,
    is_terraform: true,
    keys: "id folder_id created_at name description labels instance_template scale_policy \
           deploy_policy allocation_policy load_balancer_state instances load_balancer \
           health_check max_checking_health_duration service_account_id status variables \
           deletion_protection application_load_balancer application_balancer_state timeouts \
           count for_each depends_on provider lifecycle provisioner connection \
           service_account_id_ref service_account_id_selector folder_id_ref folder_id_selector",
    health_checks: "health_check",
    checks_section: None,
    network_balancer: "load_balancer",
    application_balancer: "application_load_balancer",
    cpu_target: "cpu_utilization_target",
    custom_rules: "custom_rule",
    state: "instance_template.secondary_disk allocation_policy.instance_tags_pool \
            instance_template.network_interface.ip_address \
            instance_template.network_interface.ipv6_address \
            instance_template.network_interface.nat_ip_address",
};

pub(super) const NODES: Dialect = Dialect {
    kind: GroupKind::Nodes,
    keys: "id cluster_id created_at name description labels instance_template scale_policy \
        deploy_policy allocation_policy maintenance_policy version version_info status variables \
        node_labels node_taints allowed_unsafe_sysctls instance_group_id timeouts \
        workload_identity_federation count for_each depends_on provider lifecycle provisioner \
        connection cluster_id_ref cluster_id_selector",
    ..TERRAFORM
};

/// Terraform's types of group.
pub(crate) const INSTANCE_GROUP: &str = "yandex_compute_instance_group";
pub(crate) const NODE_GROUP: &str = "yandex_kubernetes_node_group";
pub(crate) const GROUP_TYPES: [&str; 2] = [INSTANCE_GROUP, NODE_GROUP];

impl Dialect {
    /// For Terraform's type of resource.
    pub fn of(kind: &str) -> &'static Self {
        if kind == NODE_GROUP { &NODES } else { &TERRAFORM }
    }
}
