//! Splits what the templates have printed into documents, and puts them in helm's order.

use std::ops::Range;
use std::sync::Arc;

use base::{Origin, Pos, Provenance, Result, Source};
use gotemplate::{Rendered, Span};
use memchr::memmem;
use yaml::{Node, Secrecy, Style};

use super::functions::NO_VALUE;
use super::subcharts::Instance;
use super::{files, secrecy};
use crate::helm::Release;
use crate::helm::manifest::{self, Manifest, Role};
use crate::host::Run;

const MAX_OUTPUT_BYTES: usize = 64 << 20;

/// Other kinds follow these, by name.
const INSTALL_ORDER: &str = "PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy \
    PodDisruptionBudget ServiceAccount Secret SecretList ConfigMap StorageClass PersistentVolume PersistentVolumeClaim \
    CustomResourceDefinition ClusterRole ClusterRoleList ClusterRoleBinding ClusterRoleBindingList Role RoleList \
    RoleBinding RoleBindingList Service DaemonSet Pod ReplicationController ReplicaSet Deployment \
    HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration \
    ValidatingWebhookConfiguration";

/// The output of one template, or a file in `crds`.
pub struct Printed {
    pub template: String,
    /// The path of a file in `crds`.
    crd_path: Option<String>,
    text: String,
    spans: Vec<Span>,
    steering: Secrecy,
}

impl Printed {
    pub fn new(template: String, Rendered { mut bytes, mut spans, steering }: Rendered) -> Result<Printed> {
        let cuts: Vec<usize> = memmem::find_iter(&bytes, NO_VALUE).collect();
        if !cuts.is_empty() {
            let starts = [0].into_iter().chain(cuts.iter().map(|cut| cut + NO_VALUE.len()));
            let ends = cuts.iter().copied().chain([bytes.len()]);
            bytes = starts.zip(ends).map(|(start, end)| &bytes[start..end]).collect::<Vec<_>>().concat();
            let moved = |offset: u32| {
                let before = cuts.partition_point(|&cut| cut + NO_VALUE.len() <= offset as usize);
                (cuts.get(before).map_or(offset, |&cut| offset.min(cut as u32))) - (before * NO_VALUE.len()) as u32
            };
            spans.iter_mut().for_each(|span| (span.start, span.end) = (moved(span.start), moved(span.end)));
        }
        let text = String::from_utf8(bytes).map_err(|_| {
            fault!(HelmFailed, "the template `{template}` prints bytes that are not UTF-8")
                .hint("encode them with `b64enc`")
        })?;
        Ok(Printed { template, crd_path: None, text, spans, steering })
    }

    /// helm cuts at each line that starts with `---`, and drops the white space on both sides of that.
    fn ranges(&self) -> Vec<Range<usize>> {
        let (text, mut ranges) = (self.text.as_str(), Vec::new());
        let is_space = |character| matches!(character, ' ' | '\t' | '\n' | '\x0C' | '\r');
        let start_of = |rest: &str| text.len() - rest.trim_start().len();
        let mut start = start_of(text.trim_start().strip_prefix("---").unwrap_or(text));
        while let Some(line_break) = memmem::find(&text.as_bytes()[start..], b"\n---") {
            ranges.push(start..start + text[start..start + line_break].trim_end_matches(is_space).len());
            start = start_of(&text[start + line_break + "\n---".len()..]);
        }
        ranges.push(start..text.len());
        ranges.retain(|range| !range.is_empty());
        ranges
    }
}

/// The text between two `---` lines, or a whole file in `crds`.
struct Piece<'a> {
    printed: &'a Printed,
    range: Range<usize>,
    /// `None` for a hook that helm does not know.
    role: Option<Role>,
    documents: Vec<Node>,
}

pub struct Output<'a> {
    pub run: &'a Run<'a>,
    pub release: &'a Release,
    /// The secret values that no key or name may quote.
    pub private: &'a [&'a Node],
}

impl Output<'_> {
    pub fn manifests(&self, top: &Instance, printed: &[Printed]) -> Result<Vec<Manifest>> {
        let crds = if self.release.include_crds { self.crds(top)? } else { Vec::new() };
        if crds.iter().chain(printed).map(|output| output.text.len()).sum::<usize>() > MAX_OUTPUT_BYTES {
            bail!(Limit, "the release is larger than the limit of {} MiB", MAX_OUTPUT_BYTES >> 20);
        }
        let whole_files = crds.iter().map(|file| (file, 0..file.text.len()));
        let parts = printed.iter().flat_map(|output| output.ranges().into_iter().map(move |range| (output, range)));
        let parts: Vec<_> = whole_files.chain(parts).collect();
        let pieces = self.run.map_parallel(&parts, |(printed, range)| self.read(printed, range.clone()));
        let mut pieces = pieces.into_iter().collect::<Result<Vec<_>>>()?;
        pieces.retain(|piece| match piece.role {
            Some(Role::Hook { is_test }) => !(self.release.skip_hooks || (is_test && self.release.skip_tests)),
            role => role.is_some(),
        });
        let kinds: Vec<&str> = INSTALL_ORDER.split(' ').collect();
        pieces.sort_by_cached_key(|piece| {
            let kind = piece.documents.first().map_or("", |document| document.text_at(&["kind"]));
            let rank = (kinds.iter().position(|known| *known == kind).unwrap_or(kinds.len()), kind.to_owned());
            (matches!(piece.role, Some(Role::Hook { .. })), Some(rank).filter(|_| piece.role != Some(Role::Crd)))
        });
        // helm trims the text before the hooks, which shows if that ends in a block scalar.
        if let Some(last) = pieces.iter_mut().rfind(|piece| !matches!(piece.role, Some(Role::Hook { .. })))
            && last.documents.last().is_some_and(ends_in_block_scalar)
        {
            let Range { start, end } = last.range;
            *last = self.read(last.printed, start..start + last.printed.text[start..end].trim_end().len())?;
        }
        let mut manifests = Vec::with_capacity(pieces.len());
        for Piece { role, documents, .. } in pieces {
            let role = role.unwrap_or(Role::Resource);
            let documents = documents.into_iter().filter(|document| !document.is_null());
            manifests.extend(documents.map(|document| Manifest { role, document }));
        }
        Ok(manifests)
    }

    fn crds(&self, top: &Instance) -> Result<Vec<Printed>> {
        let is_manifest = |name: &str| {
            let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
            name.starts_with("crds/") && matches!(extension.as_str(), "yaml" | "yml" | "json")
        };
        let mut crds = Vec::new();
        for (folder, instance) in top.flatten() {
            for cached in instance.chart.content.files.iter().filter(|cached| is_manifest(&cached.file.name)) {
                let path = cached.file.path.clone();
                let text =
                    yaml::decode_text(files::content(self.run, cached)?.to_vec()).map_err(|it| it.in_file(&path))?;
                let template = format!("{folder}/{}", cached.file.name);
                crds.push(Printed {
                    template,
                    crd_path: Some(path),
                    text,
                    spans: Vec::new(),
                    steering: Secrecy::CLEAR,
                });
            }
        }
        Ok(crds)
    }

    fn read<'p>(&self, printed: &'p Printed, range: Range<usize>) -> Result<Piece<'p>> {
        let spans = spans_within(&printed.spans, &range);
        let source = self.add_source(printed, [&printed.text[range.clone()], "\n"].concat(), &spans)?;
        let mut documents = crate::host::read_documents(self.run, &source)?;
        if printed.steering.is_secret() || spans.iter().any(|it| it.secrecy.is_secret() || it.steering.is_secret()) {
            let join = |a, b| self.run.ledger.join(a, b);
            secrecy::mark(&mut documents, &source, &spans, printed.steering, self.private, &join);
        }
        let role = match documents.first() {
            _ if printed.crd_path.is_some() => Some(Role::Crd),
            Some(first) => check_head(first).map(|()| Role::of(first))?,
            None => Some(Role::Resource),
        };
        Ok(Piece { printed, range, role, documents })
    }

    fn add_source(&self, printed: &Printed, text: String, spans: &[Span]) -> Result<Arc<Source>> {
        if let Some(path) = &printed.crd_path {
            return self.run.sources.add(Provenance::File(path.clone()), text);
        }
        let origins = spans.iter().map(|span| Origin {
            range: span.start..span.end,
            template: span.template,
            is_literal: span.is_literal,
            value: span.value,
        });
        manifest::add_output(self.run, &printed.template, self.release.pos, text, origins.collect())
    }
}

/// The spans of a part of a text, counted from its start.
fn spans_within(spans: &[Span], range: &Range<usize>) -> Vec<Span> {
    let (start, end) = (range.start as u32, range.end as u32);
    let overlapping =
        spans[spans.partition_point(|span| span.end <= start)..].iter().take_while(|span| span.start < end);
    let clip = |span: &Span| {
        let skipped = if span.is_literal { start.saturating_sub(span.start) } else { 0 };
        let template = Pos::from_bits(span.template.to_bits() + skipped);
        Span { start: span.start.saturating_sub(start), end: span.end.min(end) - start, template, ..*span }
    };
    overlapping.map(clip).collect()
}

fn ends_in_block_scalar(node: &Node) -> bool {
    match node.entries().last().map(|entry| &entry.value).or(node.items().last()) {
        Some(last) => ends_in_block_scalar(last),
        None => matches!(node.style(), Style::Literal | Style::Folded),
    }
}

/// helm reads the identity and the annotations of each document, even of one that it then leaves out.
fn check_head(document: &Node) -> Result<()> {
    let (metadata, annotations) = (document.get("metadata"), document.at(&["metadata", "annotations"]));
    if let Some(wrong) =
        [Some(document), metadata, annotations].into_iter().flatten().find(|it| !it.is_map() && !it.is_null())
    {
        bail!(at wrong.pos, YamlSyntax, "the template must print a map here, but prints {}", wrong.shape());
    }
    let identity = [document.get("apiVersion"), document.get("kind"), document.at(&["metadata", "name"])];
    let values = annotations.into_iter().flat_map(Node::entries).map(|entry| &entry.value);
    match identity.into_iter().flatten().chain(values).find(|value| !value.is_scalar()) {
        Some(wrong) => {
            bail!(at wrong.pos, YamlSyntax, "the template must print text here, but prints {}", wrong.shape())
        }
        None => Ok(()),
    }
}
