//! How a file is replaced, which is the same for every command.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

use crate::fixture::{Fixture, MANIFEST, PASSWORD, have};
use crate::support::{Finished, run};

fn shell(fixture: &Fixture, line: &str) -> Finished {
    run(fixture.tool("bash", &["-c", line]).env("SOPS_AGE_RECIPIENTS", &fixture.recipient))
}

fn names(fixture: &Fixture, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(fixture.path(folder)).unwrap();
    let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_replaced_file_keeps_its_mode_owner_and_other_names() {
    let fixture = Fixture::new();
    let file = fixture.path("clear.yaml");
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    // Only root can give a file away.
    chown(&file, Some(1234), Some(1234)).ok();
    let owner = || (file.metadata().unwrap().uid(), file.metadata().unwrap().gid());
    let before = owner();
    symlink("clear.yaml", fixture.path("link.yaml")).unwrap();

    shell(&fixture, "overseal encrypt -i link.yaml").success();
    assert_eq!((owner(), fixture.mode("clear.yaml")), (before, 0o640));
    shell(&fixture, "overseal decrypt -i link.yaml").success();
    assert_eq!((owner(), fixture.mode("clear.yaml")), (before, 0o600));
    assert!(fixture.path("link.yaml").is_symlink());

    shell(&fixture, "ln clear.yaml twin.yaml && overseal encrypt -i clear.yaml").success();
    assert!(!fixture.read("twin.yaml").contains(PASSWORD));
}

#[test]
fn an_open_stream_is_written_to_and_not_replaced() {
    let fixture = Fixture::new();
    fixture.encrypt_secret();
    shell(&fixture, "{ echo before; overseal decrypt secret.yaml -o /dev/stdout; echo after; } > log").success();
    assert_eq!(fixture.read("log"), format!("before\n{MANIFEST}after\n"));
    assert_eq!(shell(&fixture, "overseal decrypt secret.yaml -o >(cat) | cat").success(), MANIFEST);
}

#[test]
fn a_folder_of_output_is_written_whole_or_not_at_all() {
    let fixture = Fixture::new();
    fixture.write(
        "app/kustomization.yaml",
        "configMapGenerator: [{name: a}, {name: b}]\ngeneratorOptions: {disableNameSuffixHash: true}",
    );
    fixture.write("out/v1_configmap_a.yaml", "earlier");
    fs::create_dir(fixture.path("out/v1_configmap_b.yaml")).unwrap();

    fixture.ours(&["build", "app", "-o", "out"]).refusal(&["v1_configmap_b.yaml", "directory"]);

    assert_eq!(fixture.read("out/v1_configmap_a.yaml"), "earlier");
    assert_eq!(names(&fixture, "out").len(), 2);
}

#[test]
fn a_write_that_fails_leaves_no_clear_text() {
    let fixture = Fixture::new();
    fixture.write("clear.yaml", format!("{MANIFEST}    long: {}\n", "x".repeat(4000)));
    fixture.encrypt_secret();
    fs::create_dir(fixture.path("out")).unwrap();
    shell(&fixture, "ulimit -f 1; overseal decrypt secret.yaml -o out/clear.yaml").refusal(&["cannot write"]);
    assert_eq!(names(&fixture, "out"), [""; 0]);
}

#[test]
fn content_is_synced_before_it_is_named_and_a_signal_leaves_no_copy() {
    if !have(&["strace"]) {
        return;
    }
    let fixture = Fixture::new();
    fixture.encrypt_secret();
    fs::create_dir(fixture.path("out")).unwrap();

    shell(&fixture, "strace -f -o trace -e trace=fsync,/^rename overseal encrypt -i clear.yaml").success();
    let trace = fixture.read("trace");
    assert!(trace.find("fsync").unwrap() < trace.find("rename").unwrap(), "{trace}");

    // The signal comes with the write, and the sync is slowed so that the file is still without its name.
    let inject = "-e inject=write:signal=TERM:when=1 -e inject=fsync:delay_enter=3000000";
    shell(&fixture, &format!("strace -f -o trace {inject} overseal decrypt secret.yaml -o out/clear.yaml"));
    assert!(fixture.read("trace").contains("killed by SIGTERM"));
    assert_eq!(names(&fixture, "out"), [""; 0]);
}

#[test]
fn a_change_made_while_the_key_was_sought_is_not_overwritten() {
    let fixture = Fixture::new();
    fixture.encrypt_secret();
    fs::rename(fixture.own_key(), fixture.path("key.txt")).unwrap();
    let command = fixture.script("get-key", "echo '# later' >> secret.yaml; cat key.txt");

    fixture.ours_with("SOPS_AGE_KEY_CMD", command, &["decrypt", "-i", "secret.yaml"]).refusal(&["file-changed"]);

    assert!(fixture.read("secret.yaml").contains("# later"));
}

#[test]
fn of_keys_made_at_the_same_time_only_the_stored_one_is_announced() {
    let fixture = Fixture::new();
    let printed = shell(&fixture, "for n in 1 2 3 4 5 6 7 8; do overseal keygen -o key.txt & done; wait").stdout;
    assert_eq!(printed.lines().count(), 1);
    assert!(fixture.read("key.txt").contains(printed.trim()));
}

#[test]
fn streams_that_do_not_block_are_waited_for() {
    use std::io::{Read, Write};
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    let fixture = Fixture::new();
    let ((mut input, stdin), (mut output, stdout)) = (UnixStream::pair().unwrap(), UnixStream::pair().unwrap());
    [&stdin, &stdout].iter().for_each(|stream| stream.set_nonblocking(true).unwrap());
    let mut command = fixture.tool("overseal", &["encrypt", "--age", &fixture.recipient]);
    let mut child = command.stdin(OwnedFd::from(stdin)).stdout(OwnedFd::from(stdout)).spawn().unwrap();
    drop(command);
    let (pause, clear) = (|| std::thread::sleep(std::time::Duration::from_millis(500)), "x".repeat(400_000));

    pause();
    input.write_all(clear.as_bytes()).unwrap();
    drop(input);
    let mut encrypted = vec![0];
    output.read_exact(&mut encrypted).unwrap();
    pause();
    output.read_to_end(&mut encrypted).unwrap();

    assert!(child.wait().unwrap().success());
    fixture.write("long.enc", encrypted);
    assert!(fixture.ours(&["decrypt", "long.enc"]).success() == clear);
}
