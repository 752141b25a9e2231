//! The templates of a ResourceSet.

use std::cell::RefCell;
use std::sync::LazyLock;
use std::time::Duration;

use base::{Context, Pos, Provenance, Result};
use gotemplate::{
    Evaluator, Function, Host, MissingKey, Options, Origin, Param, Syntax, Template, Templates, Value, failure,
};
use yaml::{Node, Secrecy, Text, printed};

use crate::gitops::job::Job;
use crate::helm;
use crate::host::{Run, read_documents};

const MAX_SLUG_BYTES: usize = 63;

static SYNTAX: LazyLock<Syntax> =
    LazyLock::new(|| Syntax { left: "<<", right: ">>", ..Syntax::new(sprig::functions().with(FUNCTIONS)) });

static FUNCTIONS: &[Function] = &[
    Function::of_host("inputs", &[]),
    Function::new("slugify", &[Param::STRING], |_, args| Ok(slug(&args[0].text()).as_str().into())),
    Function::new("toYaml", &[Param::ANY.carried()], |evaluator, args| helm::to_yaml(evaluator, &args[0], false)),
    Function::new("mustToYaml", &[Param::ANY.carried()], |evaluator, args| helm::to_yaml(evaluator, &args[0], false)),
];

/// It has neither a clock nor random numbers, since a set must give the same each time.
struct SetHost<'a> {
    run: &'a Run<'a>,
    input: RefCell<Node>,
}

impl Host for SetHost<'_> {
    fn join(&self, a: Secrecy, b: Secrecy) -> Secrecy {
        self.run.ledger.join(a, b)
    }

    fn now(&self) -> Result<Duration> {
        Err(failure("a ResourceSet has no functions for the time"))
    }

    fn fill_random(&self, _: &mut [u8]) -> Result<()> {
        Err(failure("a ResourceSet has no functions for random values"))
    }

    fn call(&self, _: &Function, evaluator: &mut Evaluator, _: &[Value]) -> Result<Value> {
        Ok(helm::to_value(evaluator, &self.input.borrow()))
    }
}

/// An entry of `resources`, printed as YAML and rendered for each input.
pub fn of_resource(job: &Job, resource: &Node, inputs: &[Node]) -> Result<Vec<Node>> {
    let text = printed::canonical(resource)?;
    let mut documents = render(job, &text, resource.pos, marks_in(job.run, resource), inputs)?;
    documents.iter_mut().for_each(|document| inherit(job.run, resource, document));
    Ok(documents)
}

/// `resourcesTemplate`, rendered for each input. A secret anywhere in the text makes all that it yields secret.
pub fn of_text(job: &Job, text: &Text, inputs: &[Node]) -> Result<Vec<Node>> {
    let mut documents = render(job, text, text.pos, text.secrecy, inputs)?;
    for document in documents.iter_mut().filter(|_| text.secrecy.is_secret()) {
        document.for_each_scalar_mut(&mut |scalar| scalar.secrecy = job.run.ledger.join(scalar.secrecy, text.secrecy));
        for key in ["apiVersion", "kind"] {
            document.get_mut(key).into_iter().for_each(|field| field.secrecy = Secrecy::CLEAR);
        }
    }
    Ok(documents)
}

/// The marks of the inputs are carried into the result, but not the `secrecy` of the text.
fn render(job: &Job, text: &str, pos: Pos, secrecy: Secrecy, inputs: &[Node]) -> Result<Vec<Node>> {
    helm::check_available()?;
    let run = job.run;
    let rendered = || {
        let mut templates = Templates::default();
        templates.add("", &Template::parse(text.as_bytes(), Origin::At(pos), &SYNTAX)?);
        let host = SetHost { run, input: RefCell::new(Node::null(pos)) };
        let options = Options { missing_key: MissingKey::Error, ..Options::default() };
        let (mut evaluator, mut documents) = (Evaluator::new(&templates, &SYNTAX, &host, options), Vec::new());
        for input in inputs {
            host.input.replace(helm::normalize(input)?);
            let output = evaluator.render("", &Value::NIL)?;
            let provenance = Provenance::Generated { label: format!("the output of {}", job.unit.id), by: pos };
            let source = run.sources.add(provenance, yaml::decode_text(output.bytes)?)?;
            let mut read = read_documents(run, &source)?;
            if output.steering.is_secret() || !output.spans.is_empty() {
                let (private, join) = (helm::secret_values(input), |a, b| run.ledger.join(a, b));
                helm::mark_output(&mut read, &source, &output.spans, output.steering, &private, &join);
            }
            documents.extend(read);
        }
        Ok(documents)
    };
    // A message about a template may quote it.
    let withheld = |fault: base::Fault| {
        base::Fault::new(fault.code, "this template fails, and the cause is not shown because it holds a secret")
            .at(pos)
    };
    rendered().map_err(|fault| if secrecy.is_secret() { withheld(fault) } else { fault }).via(pos)
}

fn marks_in(run: &Run, node: &Node) -> Secrecy {
    let mut all = Secrecy::CLEAR;
    node.for_each_scalar(&mut |scalar| all = run.ledger.join(all, scalar.secrecy));
    all
}

/// Gives each part of `new` the position and the mark of the part of `template` that printed it.
fn inherit(run: &Run, template: &Node, new: &mut Node) {
    new.pos = template.pos;
    if template.is_map() && new.is_map() {
        for entry in new.entries_mut().into_iter().flat_map(|entries| entries.make_mut()) {
            match template.entry(entry.key.text()) {
                Some(own) => {
                    entry.key.pos = own.key.pos;
                    inherit(run, &own.value, &mut entry.value);
                }
                None => mark_all(run, template, &mut entry.value),
            }
        }
    } else if let Some(items) =
        new.items_mut().filter(|items| template.is_seq() && items.len() == template.items().len())
    {
        template.items().iter().zip(items.make_mut()).for_each(|(own, item)| inherit(run, own, item));
    } else {
        mark_all(run, template, new);
    }
}

fn mark_all(run: &Run, template: &Node, new: &mut Node) {
    let secrecy = marks_in(run, template);
    new.for_each_scalar_mut(&mut |scalar| {
        (scalar.pos, scalar.secrecy) = (template.pos, run.ledger.join(scalar.secrecy, secrecy))
    });
}

/// Lower-case words joined by dashes, and as many of them as fit a label. Letters outside ASCII are dropped.
fn slug(text: &str) -> String {
    let spelt = text.to_lowercase().replace('&', "and").replace('@', "at").replace(['"', '\''], "");
    let mut slug = String::new();
    for word in
        spelt.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
    {
        if slug.is_empty() {
            slug.push_str(&word[..word.len().min(MAX_SLUG_BYTES)]);
        } else if slug.len() + word.len() < MAX_SLUG_BYTES {
            slug.extend(["-", word]);
        } else {
            break;
        }
    }
    slug.trim_matches(['_', '-']).to_owned()
}
