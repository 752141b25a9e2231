//! Decrypting, encrypting and editing whole files that are held in memory. Every front end calls these.

use base::{Fault, Pos, Provenance, Result, Sources};
use yaml::{Comments, Node};

use super::encrypt::{KnownEnvelopes, encrypt_documents};
use super::envelope::{ENVELOPE_START, Secret};
use super::file::EncryptedFile;
use super::keys::{FileKeys, Keys};
use super::nodes::{self, NodeMaker};
use super::opened::OpenOptions;
use super::recipients::Recipients;
use super::scope::Scope;
use super::store::{self, Indents, Purpose, Store};
use super::tree::{self, Document};
use super::{Route, changes, is_encrypted, revise};
use crate::host::Run;

/// How a file is read and written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Format {
    /// Overrides the store that the file's name gives.
    pub input: Option<Store>,
    /// By default the same as the input's.
    pub output: Option<Store>,
    pub indents: Indents,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DecryptOptions<'a> {
    pub format: Format,
    pub ignore_mac: bool,
    /// The one value to print, such as `["hosts"][0]`.
    pub extract: Option<&'a str>,
}

/// What `sops decrypt` prints for `content`, the file at `path`.
pub fn decrypt(run: &Run, keys: &Keys, path: &str, content: &[u8], options: DecryptOptions) -> Result<Secret> {
    let DecryptOptions { format, ignore_mac, extract } = options;
    let opened = read_encrypted(run, path, content, format.input)?.open(
        run,
        keys,
        OpenOptions { verify_mac: !ignore_mac, ..OpenOptions::default() },
    )?;
    let output = format.output.unwrap_or(opened.store);
    let written = match extract {
        Some(route) => output.write_value(Route::parse(route)?.find(&opened.documents)?, format.indents),
        None => output.write(&opened.documents, format.indents, Purpose::Output),
    };
    written.map_err(|fault| fault.in_file(path))
}

/// The top-level keys and values of `content`, the file at `path`, as environment variables.
pub fn variables(
    run: &Run,
    keys: &Keys,
    path: &str,
    content: &[u8],
    options: DecryptOptions,
) -> Result<Vec<(String, Secret)>> {
    let open_options = OpenOptions { verify_mac: !options.ignore_mac, ..OpenOptions::default() };
    revise::variables(
        &read_encrypted(run, path, content, options.format.input)?.open(run, keys, open_options)?.documents,
    )
}

/// It is a fault if `content` is not a SOPS file.
pub fn read_encrypted(run: &Run, path: &str, content: &[u8], store: Option<Store>) -> Result<EncryptedFile> {
    EncryptedFile::read(run, path, content, store)?.ok_or_else(|| {
        let label = run.files.label(path);
        let fault = if yaml::decode_text_lossy(content).contains(ENVELOPE_START) {
            fault!(SopsDamaged, "`{label}` is damaged: it has encrypted values, but no SOPS metadata with a `mac`")
                .hint(
                    "if the file is intact and its name gives the wrong format, name the right one with `--input-type`",
                )
        } else {
            fault!(SopsNotEncrypted, "`{label}` is not a SOPS file")
        };
        fault.in_file(path)
    })
}

/// Encrypts `clear`, the file at `path`, under a new data key.
pub fn encrypt(
    run: &Run,
    keys: &Keys,
    path: &str,
    clear: &[u8],
    recipients: &Recipients,
    scope: &Scope,
    format: Format,
) -> Result<Vec<u8>> {
    if is_encrypted(path, clear) && format.input != Some(Store::Binary) {
        return Err(fault!(SopsAlreadyEncrypted, "`{}` is already encrypted", run.files.label(path))
            .in_file(path)
            .hint("change it with `overseal edit`"));
    }
    Draft::new(run, keys, path, recipients, scope, format)?.encrypt(run, clear)
}

/// All that it takes to encrypt a clear text as a certain file.
pub struct Draft {
    pub(super) path: String,
    pub(super) keys: std::sync::Arc<FileKeys>,
    pub(super) scope: Scope,
    pub(super) input: Store,
    pub(super) output: Store,
    pub(super) indents: Indents,
    pub(super) known: KnownEnvelopes,
}

impl Draft {
    /// A new file, with a new data key.
    pub fn new(
        run: &Run,
        keys: &Keys,
        path: &str,
        recipients: &Recipients,
        scope: &Scope,
        format: Format,
    ) -> Result<Draft> {
        let input = format.input.or_else(|| Store::of_path(path)).unwrap_or(Store::Binary);
        Ok(Draft {
            path: path.to_owned(),
            keys: FileKeys::generate(run, keys, &run.files.label(path), recipients)?.into(),
            // A rule could only leave a binary file's one value clear.
            scope: if input == Store::Binary { Scope::default() } else { scope.clone() },
            input,
            output: format.output.unwrap_or(input),
            indents: format.indents,
            known: KnownEnvelopes::default(),
        })
    }

    /// The next version of the encrypted file `content`, under its data key, recipients and rule; and its clear text.
    pub fn open(
        run: &Run,
        keys: &Keys,
        path: &str,
        content: &[u8],
        options: DecryptOptions,
    ) -> Result<(Draft, Secret)> {
        let (draft, documents) = Draft::open_documents(run, keys, path, content, options)?;
        let clear = draft.input.write(&documents, draft.indents, Purpose::Storage)?;
        Ok((draft, clear))
    }

    pub(super) fn open_documents(
        run: &Run,
        keys: &Keys,
        path: &str,
        content: &[u8],
        options: DecryptOptions,
    ) -> Result<(Draft, Vec<Document>)> {
        let file = read_encrypted(run, path, content, options.format.input)?;
        let (scope, indents) = (file.scope().clone(), options.format.indents);
        let mut known = KnownEnvelopes::default();
        let open_options = OpenOptions { verify_mac: !options.ignore_mac, ..OpenOptions::default() };
        let opened = file.open_remembering(run, keys, open_options, Some(&mut known))?;
        opened.keys.cipher()?;
        let (store, keys) = (opened.store, opened.keys);
        let draft = Draft { path: path.to_owned(), keys, scope, input: store, output: store, indents, known };
        Ok((draft, opened.documents))
    }

    /// A draft under the same key that encrypts any text whole, even one that does not parse.
    pub fn as_binary(&self) -> Draft {
        let (path, keys, store) = (self.path.clone(), self.keys.clone(), Store::Binary);
        let (scope, known) = (Scope::default(), KnownEnvelopes::default());
        Draft { path, keys, scope, input: store, output: store, indents: self.indents, known }
    }

    /// The encrypted file that holds `clear`. A value that the earlier version had keeps its ciphertext.
    pub fn encrypt(&self, run: &Run, clear: &[u8]) -> Result<Vec<u8>> {
        self.try_encrypt(run, clear).map_err(|fault| fault.in_file(&self.path))
    }

    fn try_encrypt(&self, run: &Run, clear: &[u8]) -> Result<Vec<u8>> {
        let (documents, changes) = read_clear(run, &self.keys.label, clear, self.input)?;
        let file = self.encrypt_tree(run, documents)?;
        for change in changes {
            run.warn(change);
        }
        Ok(file)
    }

    pub(super) fn encrypt_tree(&self, run: &Run, mut documents: Vec<Document>) -> Result<Vec<u8>> {
        let (label, cipher) = (&self.keys.label, self.keys.cipher()?);
        if documents.is_empty() {
            bail!(SopsUnsupported, "`{label}` holds no document to encrypt");
        }
        documents.iter().try_for_each(|document| check_no_metadata(document, self.output))?;
        let (known, now, count) = (self.known.clone(), run.host.now(), documents.len());
        let metadata = encrypt_documents(&mut documents, &cipher, &self.keys.wrapping, &self.scope, known, now)?;
        let file = self.output.write_encrypted(documents, &metadata, self.indents)?;

        // No store can spell every text, and the clear original may be overwritten next.
        let reread = EncryptedFile::parse(&Sources::default(), &self.path, label, &file, Some(self.output));
        if !matches!(reread.map(|file| file.map(|file| file.check(&cipher))), Ok(Some(Ok(())))) {
            return Err(fault!(SopsUnsupported, "`{label}` would not decrypt again as {}", self.output.name())
                .note("that format cannot hold one of its keys, comments or unencrypted values as it is")
                .hint("`--input-type binary` encrypts any file whole"));
        }
        if memchr::memmem::find_iter(&file, ENVELOPE_START).count() == count {
            run.warn(fault!(SopsNothingEncrypted, "no value in `{label}` is encrypted").in_file(&self.path));
        }
        Ok(file)
    }
}

fn check_no_metadata(document: &Document, store: Store) -> Result<()> {
    match tree::fields(document).find(|field| store.reserves(&field.key)) {
        Some(field) => bail!(at field.key_pos, SopsUnsupported, "SOPS reserves the key `{}`", field.key),
        None => Ok(()),
    }
}

/// Parses clear text, which no message will quote. The warnings name the values that encryption would change.
pub(super) fn read_clear(run: &Run, label: &str, clear: &[u8], store: Store) -> Result<(Vec<Document>, Vec<Fault>)> {
    if store == Store::Binary {
        return Ok((vec![store::binary_document(clear)], Vec::new()));
    }
    let text = yaml::decode_text(clear.to_vec()).map_err(|fault| fault.hint("or give `--input-type binary`"))?;
    let source = run.sources.add(Provenance::Generated { label: label.to_owned(), by: Pos::NONE }, text)?;
    let documents = store.read(&source).map_err(|fault| yaml::merge_conflict(&source).unwrap_or(fault))?;
    let changes = changes::find(store, &source, &documents)?;
    Ok((documents, changes))
}

/// `document` as a SOPS document with its own MAC. It is a fault if `scope` would leave a secret scalar clear.
///
/// The MAC follows the order of the keys, so put them in the order in which they will be printed.
pub fn encrypt_node(run: &Run, document: &Node, keys: &FileKeys, scope: &Scope) -> Result<Node> {
    let mut documents = [nodes::to_document(document, &Comments::default())?];
    check_no_metadata(&documents[0], Store::Yaml)?;
    let (known, now) = (KnownEnvelopes::default(), run.host.now());
    let metadata = encrypt_documents(&mut documents, &keys.cipher()?, &keys.wrapping, scope, known, now)?;
    let mut sealed = NodeMaker::default().document(&documents[0]);
    sealed.set("sops", metadata.to_node());
    Ok(sealed)
}
