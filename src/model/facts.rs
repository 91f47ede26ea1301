//! What is known of a group, but plays no part in a run.

use std::ops::RangeInclusive;

/// Where the group's VMs can go.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Placement {
    /// The zones that it may be given, in the order of preference.
    pub spare_zones: Vec<String>,
    pub platform: Option<String>,
    pub ties: Vec<Tie>,
}

/// Something in the template that keeps the group to its zones or to its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Tie {
    FileStore,
    ReservedPool,
    BootDisk,
    ZoneVariables,
    IndexVariables,
    SpreadPlacement,
    /// No template has it: it follows from the kind of group.
    NodeGroup,
}

/// What only a real definition shows. None of it is printed but the numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Facts {
    pub is_terraform: bool,
    /// Those of `cores`, `core_fraction` and `memory` that are known, or are left at a default.
    pub resources: Vec<(&'static str, f64)>,
    /// The group's checks in their order, and then the balancer's if it is in the definition.
    pub probes: Vec<Probe>,
    /// The known ports that balancers send traffic to.
    pub traffic_ports: Vec<u32>,
    /// The known values of the arguments for which Terraform replaces a node group.
    pub immutable: Vec<(&'static str, Vec<String>)>,
    /// The rules that let TCP in. One that is unknown admits everything. None if the group has no
    /// security group.
    pub ingress: Option<Vec<Ingress>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Probe {
    pub sender: Sender,
    /// `http`, `tcp`, `grpc` and the like.
    pub protocol: &'static str,
    pub port: Option<u32>,
    /// It may hold a secret.
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sender {
    Group,
    NetworkBalancer,
    ApplicationBalancer,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Ingress {
    pub ports: RangeInclusive<u32>,
    /// Each address range, predefined target or security group's address that it admits.
    pub sources: Vec<String>,
    /// Its sources are `loadbalancer_healthchecks`, or cover a range that a network balancer's
    /// probes come from: one flag for each of the two ranges.
    pub admits_balancer_probes: [bool; 2],
}

impl Tie {
    const SPREAD_VMS: u32 = 5;

    pub fn holds_zones(self) -> bool {
        matches!(
            self,
            Self::FileStore
                | Self::NodeGroup
                | Self::ReservedPool
                | Self::BootDisk
                | Self::ZoneVariables
        )
    }

    /// The most VMs that a group of this size can have.
    pub fn most_vms(self, size: u32) -> Option<u32> {
        match self {
            Self::ReservedPool | Self::BootDisk | Self::IndexVariables => Some(size),
            Self::SpreadPlacement => Some(Self::SPREAD_VMS.max(size)),
            Self::FileStore | Self::ZoneVariables | Self::NodeGroup => None,
        }
    }
}

/// Why a zone cannot run a group's VMs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unusable {
    Retired,
    LacksPlatform,
}

/// From the vendor's table of platforms. A zone or a platform that it does not list may be new.
pub(crate) fn unusable(zone: &str, platform: Option<&str>) -> Option<Unusable> {
    const NOT_IN_D: [&str; 4] =
        ["standard-v1", "gpu-standard-v1", "gpu-standard-v2", "gpu-standard-v3"];
    const NOT_IN_E: [&str; 4] =
        ["highfreq-v3", "gpu-standard-v3i", "standard-v3-t4", "standard-v3-t4i"];
    let among = |list: [&str; 4]| platform.is_some_and(|it| list.contains(&it));
    match zone {
        "ru-central1-c" => Some(Unusable::Retired),
        "ru-central1-d" if among(NOT_IN_D) => Some(Unusable::LacksPlatform),
        "ru-central1-e" if among(NOT_IN_D) || among(NOT_IN_E) => Some(Unusable::LacksPlatform),
        _ => None,
    }
}
