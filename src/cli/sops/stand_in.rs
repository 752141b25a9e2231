//! Under the name `sops`: sops's syntax, version and exit statuses, over Overseal's own commands.

use std::collections::VecDeque;

use base::{Code, Result};
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use super::Command;
use crate::cli::console::{Console, Exit, Outcome};
use crate::host::FileKind;
use crate::sops::{Route, VERSION};

#[derive(Parser)]
#[allow(clippy::large_enum_variant, reason = "one value is made, once")]
#[command(name = "sops", args_override_self = true, about = "Overseal, standing in for sops")]
enum Sops {
    /// Change or create a SOPS file in an editor
    Edit(super::Edit),
    #[command(flatten)]
    Other(Command),
}

const COMMANDS: [&str; 10] =
    ["decrypt", "encrypt", "edit", "rotate", "updatekeys", "set", "unset", "exec-env", "exec-file", "filestatus"];
const MISSING_COMMANDS: [&str; 4] = ["groups", "keyservice", "publish", "completion"];

const SHORT_FLAGS: [(&str, &str); 11] = [
    ("a", "age"),
    ("d", "decrypt"),
    ("e", "encrypt"),
    ("h", "help"),
    ("i", "in-place"),
    ("k", "kms"),
    ("p", "pgp"),
    ("r", "rotate"),
    ("s", "show-master-keys"),
    ("v", "version"),
    ("y", "yes"),
];

/// The flags that take no value.
const SWITCHES: &str = "background check-for-updates decrypt disable-version-check enable-local-keyservice encrypt \
    help idempotent ignore-mac in-place mac-only-encrypted no-fifo pristine rotate same-process show-master-keys \
    value-file value-stdin verbose version yes";

/// Flags that choose the keys of a new file. Other commands ignore them, as in sops.
const FOR_NEW_FILES: &str = "azure-kv encryption-context gcp-kms hc-vault-transit hckms kms \
    shamir-secret-sharing-threshold";

/// Flags that are dropped where the command has no use for them.
const MAY_BE_IDLE: &str = "age aws-profile check-for-updates config decrypt decryption-order disable-version-check \
    enable-local-keyservice encrypt encrypted-comment-regex encrypted-regex encrypted-suffix extract \
    filename-override idempotent ignore-mac in-place input-type mac-only-encrypted output-type pgp rotate \
    same-process set show-master-keys unencrypted-comment-regex unencrypted-regex unencrypted-suffix verbose";

fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

/// A command line as sops reads it.
#[derive(Default)]
struct Call {
    command: Option<String>,
    flags: Vec<(String, Option<String>)>,
    operands: Vec<String>,
}

pub fn run(console: &Console, arguments: Vec<String>) -> Outcome {
    let fail = |status, fault| {
        console.fail(&fault);
        Exit(status)
    };
    let mut call = Call::parse(arguments.into()).map_err(|fault| fail(1, fault))?;
    if call.has("version") {
        return console.print(format!("sops {VERSION}\n").as_bytes());
    } else if call.has("in-place") && call.has("output") {
        return Err(fail(8, fault!(Usage, "`--output` and `--in-place` cannot be used together")));
    } else if call.has("help") && call.command.is_none() {
        return console.print(Sops::command().render_help().to_string().as_bytes());
    }
    let (is_piped, is_named) = (call.operands.is_empty() && !call.has("help"), call.command.is_some());
    let name = call.choose_command().map_err(|fault| fail(1, fault))?;
    // First, because an unknown flag has taken the file for its value.
    let words = call.translate(&name).map_err(|fault| fail(1, fault))?;
    if is_piped && !(is_named && matches!(&*name, "decrypt" | "encrypt") && !call.has("in-place")) {
        return Err(fail(100, fault!(Usage, "no file is named")));
    } else if is_piped && name == "encrypt" && !call.has("filename-override") && !call.has("input-type") {
        return Err(fail(8, fault!(Usage, "standard input needs `--filename-override`, which gives its format")));
    }
    let route = if matches!(&*name, "set" | "unset") { call.operands.get(1).map(|it| (7, &**it)) } else { None };
    if let Some((status, route)) = route.or(call.value("extract").filter(|_| name == "decrypt").map(|it| (91, it))) {
        Route::parse(route).map_err(|fault| fail(status, fault))?;
    }
    let command = match Sops::try_parse_from(words) {
        Ok(Sops::Edit(edit)) => Command::Edit(edit),
        Ok(Sops::Other(command)) => command,
        Err(error) => {
            error.print().ok();
            return match error.kind() {
                _ if !error.use_stderr() => Ok(()),
                ErrorKind::ArgumentConflict => Err(Exit(8)),
                _ => Err(Exit(if name.ends_with("set") { 100 } else { 1 })),
            };
        }
    };
    let machine = console.start(command.settings())?;
    let kind = |file: &String| machine.files.resolve(&machine.files.absolute(file)).ok().map(|it| it.map(|it| it.kind));
    let file = call.operands.first().and_then(kind).unwrap_or(Some(FileKind::File));
    let outcome = match command {
        Command::Edit(edit) => match edit.run(console, &machine) {
            Ok(false) => return Err(Exit(200)),
            outcome => outcome.map(drop),
        },
        command => command.run_on(console, &machine),
    };
    outcome.map_err(|exit| console.first_error.get().map_or(exit, |code| Exit(status(&call, &name, code, file))))
}

/// `file` is what the first operand named before the command ran.
fn status(call: &Call, command: &str, code: &str, file: Option<FileKind>) -> u8 {
    let lacks_file = file.is_none();
    let is = |codes: &[Code]| codes.iter().any(|each| each.as_str() == code);
    match command {
        "decrypt" | "encrypt" | "rotate" if lacks_file => 100,
        "set" | "unset" | "exec-env" | "exec-file" if lacks_file => 2,
        "decrypt" | "encrypt" if file == Some(FileKind::Folder) => 2,
        "decrypt" if call.has("output-type") && is(&[Code::SopsUnsupported]) => 4,
        "decrypt" | "encrypt" if call.has("output") && !call.has("config") && is(&[Code::FileNotFound, Code::Io]) => 3,
        "set" if is(&[Code::JsonSyntax]) => 7,
        "encrypt" if is(&[Code::YamlSyntax, Code::JsonSyntax, Code::DotenvSyntax, Code::IniSyntax]) => 2,
        _ if is(&[Code::SopsTampered, Code::SopsHalfEncrypted]) => 25,
        _ if is(&[Code::SopsMac]) => 51,
        _ if is(&[Code::SopsNoKey]) => 128,
        _ if is(&[Code::Editor]) => 201,
        _ if is(&[Code::SopsAlreadyEncrypted]) => 203,
        _ => 1,
    }
}

impl Call {
    /// As in Go, a long flag may have one dash.
    fn parse(mut words: VecDeque<String>) -> Result<Call> {
        let mut call = Call::default();
        while let Some(word) = words.pop_front() {
            let flag = word.strip_prefix("--").or(word.strip_prefix('-'));
            let Some(flag) = flag.filter(|flag| flag.starts_with(char::is_alphabetic)) else {
                let is_first = call.command.is_none() && call.operands.is_empty();
                match word.as_str() {
                    "--" => call.operands.extend(words.drain(..)),
                    name if is_first && COMMANDS.contains(&name) => call.command = Some(word),
                    "help" if is_first => call.flags.push((word, None)),
                    name if is_first && MISSING_COMMANDS.contains(&name) => {
                        bail!(Usage, "`sops {name}` is not supported")
                    }
                    _ => call.operands.push(word),
                }
                continue;
            };
            let (name, value) =
                flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value.to_owned())));
            let name = SHORT_FLAGS.iter().find(|(short, _)| *short == name).map_or(name, |(_, long)| long);
            if !lists(SWITCHES, name) {
                let value =
                    value.or_else(|| words.pop_front()).ok_or_else(|| fault!(Usage, "`--{name}` needs a value"))?;
                call.flags.push((name.to_owned(), Some(value)));
            } else if value.as_deref().and_then(base::go::parse_bool) != Some(false) {
                call.flags.push((name.to_owned(), None));
            }
        }
        Ok(call)
    }

    fn has(&self, name: &str) -> bool {
        self.flags.iter().any(|(given, _)| given == name)
    }

    fn value(&self, name: &str) -> Option<&str> {
        self.flags.iter().rfind(|(given, _)| given == name)?.1.as_deref()
    }

    /// Without a command, a flag names one, and a bare file is edited.
    fn choose_command(&mut self) -> Result<String> {
        let named: Vec<&str> =
            ["encrypt", "decrypt", "rotate", "set"].into_iter().filter(|name| self.has(name)).collect();
        let name = match (&self.command, &named[..]) {
            (Some(command), _) => return Ok(command.clone()),
            (None, []) => "edit",
            (None, [name]) => name,
            (None, _) => bail!(Usage, "only one of `--encrypt`, `--decrypt`, `--rotate` and `--set` can be given"),
        };
        if let Some(setting) = self.value("set").map(str::to_owned) {
            let (route, json) = setting.split_at(setting.find("] ").map_or(setting.len(), |end| end + 1));
            self.operands.extend([route.to_owned(), json.to_owned()]);
        }
        Ok(name.to_owned())
    }

    /// The arguments of Overseal's command `name`. A flag that would change the result is never dropped in silence.
    fn translate(&self, name: &str) -> Result<Vec<String>> {
        let mut sops = Sops::command();
        sops.build();
        let takes = |flag: &str| {
            let mut known = sops.find_subcommand(name).into_iter().flat_map(|command| command.get_arguments());
            flag == "help" || known.any(|known| known.get_long() == Some(flag))
        };
        let mut words = vec!["sops".to_owned(), name.to_owned()];
        for (flag, value) in &self.flags {
            match value {
                Some(value) if takes(flag) => words.push(format!("--{flag}={value}")),
                None if takes(flag) => words.push(format!("--{flag}")),
                _ if lists(MAY_BE_IDLE, flag) => {}
                _ if lists(FOR_NEW_FILES, flag) && !matches!(name, "encrypt" | "edit") => {}
                _ => bail!(Usage, "Overseal does not support `--{flag}` for `sops {name}`"),
            }
        }
        words.push("--".to_owned());
        words.extend_from_slice(&self.operands);
        Ok(words)
    }
}
