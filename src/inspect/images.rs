//! The container images that resources run.

use yaml::Node;

use super::for_each_node;
use crate::model::resource::Resource;

const CONTAINER_LISTS: [&str; 3] = ["containers", "initContainers", "ephemeralContainers"];

/// These hold schemas, or the inputs of other units, and run nothing themselves.
const WITHOUT_PODS: [&str; 6] =
    ["CustomResourceDefinition", "HelmRelease", "Kustomization", "ResourceSet", "Application", "ApplicationSet"];

/// The images of all containers, at any depth, and those that operators take in `spec.image` or `spec.imageName`.
/// One that is secret is masked.
pub fn images_of(resource: &Resource) -> Vec<&str> {
    let root = resource.root();
    if WITHOUT_PODS.contains(&resource.id().kind.as_str()) {
        return Vec::new();
    }
    let mut found: Vec<&Node> = ["image", "imageName"].iter().filter_map(|key| root.at(&["spec", key])).collect();
    for_each_node(root, &mut |node| {
        let lists = node.entries().iter().filter(|entry| CONTAINER_LISTS.contains(&entry.key.text()));
        found.extend(lists.flat_map(|list| list.value.items()).filter_map(|container| container.get("image")));
    });
    found.into_iter().filter(|image| !image.is_null() && !image.text().is_empty()).map(Node::shown).collect()
}

/// An image's name without its tag and digest. A colon before the last slash belongs to the registry's port.
pub fn repository_of(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}
