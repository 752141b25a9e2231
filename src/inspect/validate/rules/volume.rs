//! Volumes, their sources and their mounts.

use super::{Rules, container, metadata};
use crate::inspect::validate::field::{Field, unique};
use crate::inspect::validate::forms::Form;
use crate::inspect::validate::quantity::Quantity;

pub const RULES: Rules = &[
    ("Volume", |volume| {
        volume.get("name").required().form(Form::DnsLabel);
        // A volume with no source is an `emptyDir`.
        volume.at_most_one(&sources(volume, &["name"]));
    }),
    ("VolumeMount", mount),
    ("VolumeDevice", |device| {
        device.get("name").required();
        device.get("devicePath").required().form(Form::DescendingPath);
    }),
    ("ConfigMapVolumeSource", |source| with_files(source, &["name"])),
    ("SecretVolumeSource", |source| with_files(source, &["secretName"])),
    ("DownwardAPIVolumeSource", |source| with_files(source, &[])),
    ("ProjectedVolumeSource", projected),
    ("ConfigMapProjection", |source| source.require(&["name"])),
    ("SecretProjection", |source| source.require(&["name"])),
    ("ServiceAccountTokenProjection", |token| {
        token.get("expirationSeconds").within(600, 1 << 32);
        file_path(token);
    }),
    ("KeyToPath", |item| {
        item.get("key").required();
        file_path(item);
        mode(item.get("mode"));
    }),
    ("DownwardAPIVolumeFile", |item| {
        file_path(item);
        mode(item.get("mode"));
        item.exactly_one(&["fieldRef", "resourceFieldRef"]);
        container::pod_field(item.get("fieldRef"), &["metadata.labels", "metadata.annotations"]);
        if item.get("resourceFieldRef").is_set() {
            item.at("resourceFieldRef.containerName").required();
        }
    }),
    ("EmptyDirVolumeSource", |source| {
        let limit = source.get("sizeLimit");
        limit.refuse_if(limit.quantity().is_some_and(|size| size < Quantity::ZERO), "must not be negative");
    }),
    ("HostPathVolumeSource", |source| _ = source.get("path").required().form(Form::DescendingPath)),
    ("LocalVolumeSource", |source| _ = source.get("path").required().form(Form::DescendingPath)),
    ("NFSVolumeSource", |source| {
        source.require(&["server", "path"]);
        let path = source.get("path");
        path.refuse_if(path.is_given() && !path.text().starts_with('/'), "must be an absolute path");
    }),
    ("EphemeralVolumeSource", |source| _ = source.get("volumeClaimTemplate").present()),
    ("PersistentVolumeClaimTemplate", |template| {
        template.get("spec").present();
        metadata::labels_and_annotations(template.get("metadata"));
        for name in ["name", "namespace", "generateName", "finalizers"] {
            template.get("metadata").get(name).forbid_given("in the template of a claim");
        }
    }),
    ("CSIVolumeSource", |source| {
        source.get("driver").required().form(Form::DriverName);
        if source.get("nodePublishSecretRef").is_set() {
            source.at("nodePublishSecretRef.name").required().form(Form::Subdomain);
        }
    }),
    ("CSIPersistentVolumeSource", |source| {
        source.get("driver").required().form(Form::DriverName);
        source.get("volumeHandle").required();
        for name in
            ["controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"]
        {
            if source.get(name).is_set() {
                source.get(name).get("name").required().form(Form::Subdomain);
                source.get(name).get("namespace").required().form(Form::DnsLabel);
            }
        }
    }),
    ("ISCSIVolumeSource", iscsi),
    ("ISCSIPersistentVolumeSource", iscsi),
    ("FCVolumeSource", |source| {
        let (names, ids) = (source.get("targetWWNs").is_given(), source.get("wwids").is_given());
        source.refuse_if(names == ids, "needs either `targetWWNs` or `wwids`");
        if names {
            source.get("lun").present().within(0, 255);
        }
    }),
    ("GCEPersistentDiskVolumeSource", |source| disk(source, "pdName")),
    ("AWSElasticBlockStoreVolumeSource", |source| disk(source, "volumeID")),
    ("AzureDiskVolumeSource", |source| source.require(&["diskName", "diskURI"])),
    ("AzureFilePersistentVolumeSource", |source| source.require(&["secretName", "shareName"])),
    ("AzureFileVolumeSource", |source| source.require(&["secretName", "shareName"])),
    ("CephFSPersistentVolumeSource", |source| source.require(&["monitors"])),
    ("CephFSVolumeSource", |source| source.require(&["monitors"])),
    ("CinderPersistentVolumeSource", |source| source.require(&["volumeID"])),
    ("CinderVolumeSource", |source| source.require(&["volumeID"])),
    ("FlexPersistentVolumeSource", |source| source.require(&["driver"])),
    ("FlexVolumeSource", |source| source.require(&["driver"])),
    ("FlockerVolumeSource", |source| source.exactly_one(&["datasetName", "datasetUUID"])),
    ("GitRepoVolumeSource", |source| source.require(&["repository"])),
    ("GlusterfsPersistentVolumeSource", |source| source.require(&["endpoints", "path"])),
    ("GlusterfsVolumeSource", |source| source.require(&["endpoints", "path"])),
    ("PersistentVolumeClaimVolumeSource", |source| source.require(&["claimName"])),
    ("PhotonPersistentDiskVolumeSource", |source| source.require(&["pdID"])),
    ("PortworxVolumeSource", |source| source.require(&["volumeID"])),
    ("QuobyteVolumeSource", |source| source.require(&["registry", "volume"])),
    ("RBDPersistentVolumeSource", |source| source.require(&["monitors", "image"])),
    ("RBDVolumeSource", |source| source.require(&["monitors", "image"])),
    ("ScaleIOPersistentVolumeSource", |source| source.require(&["gateway", "system", "volumeName"])),
    ("ScaleIOVolumeSource", |source| source.require(&["gateway", "system", "volumeName"])),
    ("StorageOSPersistentVolumeSource", |source| source.require(&["volumeName"])),
    ("StorageOSVolumeSource", |source| source.require(&["volumeName"])),
    ("VsphereVirtualDiskVolumeSource", |source| source.require(&["volumePath"])),
];

/// The names of the maps in `holder` that are not among `others`.
pub fn sources<'a>(holder: Field<'a>, others: &[&str]) -> Vec<&'a str> {
    let maps = holder.entries().filter(|(_, value)| value.node().is_some_and(yaml::Node::is_map));
    maps.map(|(key, _)| key.text()).filter(|name| !others.contains(name)).collect()
}

fn mount(mount: Field) {
    mount.require(&["name", "mountPath"]);
    mount.get("mountPropagation").not_empty();
    let (path, expression) =
        (mount.get("subPath").form(Form::RelativePath), mount.get("subPathExpr").form(Form::RelativePath));
    if path.is_given() {
        expression.forbid_given("beside `subPath`");
    }
    let recursive = mount.get("recursiveReadOnly").not_empty().one_of(&["Disabled", "IfPossible", "Enabled"]);
    if matches!(recursive.text(), "IfPossible" | "Enabled") {
        recursive.refuse_if(!mount.get("readOnly").is_given(), "needs `readOnly: true`");
        recursive
            .refuse_if(!matches!(mount.get("mountPropagation").text(), "" | "None"), "needs `mountPropagation: None`");
    }
}

fn with_files<'a>(source: Field<'a>, required: &[&'a str]) {
    source.require(required);
    mode(source.get("defaultMode"));
}

fn mode(mode: Field) {
    if !mode.is_pending() && mode.int().is_some_and(|bits| !(0..=0o777).contains(&bits)) {
        let hint = "write an octal mode with a zero first, such as `0644`, or its decimal value, `420`";
        mode.refuse_with_hint(&format!("must be from 0 to 0777, but is {}", mode.shown()), Some(hint));
    }
}

fn file_path(item: Field) {
    let path = item.get("path").required().form(Form::RelativePath);
    path.refuse_if(path.text().starts_with("..") && Form::RelativePath.fits(path.text()), "must not start with `..`");
}

fn projected(volume: Field) {
    mode(volume.get("defaultMode"));
    for source in volume.get("sources").items() {
        source.at_most_one(&sources(source, &[]));
    }
    let lists =
        volume.get("sources").items().flat_map(|it| ["secret", "configMap", "downwardAPI"].map(|name| it.get(name)));
    unique(lists.flat_map(|source| source.get("items").items()).map(|item| item.get("path")));
}

fn iscsi(source: Field) {
    source.require(&["targetPortal", "iqn"]);
    source.get("lun").within(0, 255);
    for name in ["iqn", "initiatorName"].map(|name| source.get(name)).into_iter().filter(|name| name.is_given()) {
        let has_type = ["iqn", "eui", "naa"].iter().any(|start| name.text().starts_with(start));
        name.refuse_if(!has_type, "must start with `iqn`, `eui` or `naa`");
    }
    if source.get("chapAuthDiscovery").is_given() || source.get("chapAuthSession").is_given() {
        source.get("secretRef").present();
    }
}

fn disk<'a>(source: Field<'a>, name: &'a str) {
    source.get(name).required();
    source.get("partition").within(0, 255);
}
