//! A podman with a store of its own, which never pulls.

use std::process::Command;

use super::{OVERSEAL, Tree, peer, project_path, search_path};

/// Makes `command`, and the programs that it starts, use the store in the home of `tree`. The image that they build is
/// that of the binary under test, or of OVERSEAL_BINARY.
pub fn isolate(tree: &Tree, command: &mut Command) -> Option<()> {
    let (podman, _) = (peer("podman")?, peer("runc")?);
    let home = tree.home().display().to_string();
    let storage = format!("[storage]\ndriver = 'vfs'\nrunroot = '{home}/run'\ngraphroot = '{home}/store'\n");
    // Some kernels refuse podman's own limits, and crun does not support hybrid cgroups.
    let containers = format!(
        "[containers]\ndefault_ulimits = ['nofile=1024:1024', 'nproc=1024:1024']\n\
         [engine]\nruntime = 'runc'\npull_policy = 'never'\ntmp_dir = '{home}/tmp'\n\
         events_logger = 'none'\nlock_type = 'file'\n"
    );
    for (variable, name, text) in
        [("CONTAINERS_STORAGE_CONF", "storage.conf", storage), ("CONTAINERS_CONF", "containers.conf", containers)]
    {
        std::fs::write(tree.home().join(name), text).unwrap();
        command.env(variable, tree.home().join(name));
    }
    // kustomize knows only this name.
    let docker = tree.home().join("bin/docker");
    if !docker.exists() {
        std::fs::create_dir_all(tree.home().join("bin")).unwrap();
        std::os::unix::fs::symlink(podman, docker).unwrap();
    }
    let binary = std::env::var_os("OVERSEAL_BINARY").map_or(OVERSEAL.into(), |path| project_path("").join(path));
    command.env("PATH", format!("{home}/bin:{}", search_path().display())).env("OVERSEAL_BINARY", binary);
    Some(())
}
