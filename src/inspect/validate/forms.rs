//! The forms that Kubernetes asks of names and other texts.

use crate::model::resource::is_dns_subdomain;
use crate::model::schema::json::formats::{lenient_cidr, lenient_ip};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    DnsLabel,
    ServiceName,
    Subdomain,
    /// A subdomain that may end in `-`, because more is added to it.
    NamePrefix,
    /// A subdomain that may start with `*.`.
    Host,
    /// What fits between two slashes of a URL.
    PathSegment,
    QualifiedName,
    AnnotationKey,
    LabelValue,
    PortName,
    DataKey,
    VariableName,
    /// Before Kubernetes 1.32.
    StrictVariableName,
    HeaderName,
    DriverName,
    /// A domain, a slash and a path.
    DomainPath,
    Ip,
    Cidr,
    Percentage,
    RelativePath,
    /// A path with no `..` in it.
    DescendingPath,
}

impl Form {
    pub fn fits(self, text: &str) -> bool {
        let is_made_of =
            |others: &[u8]| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || others.contains(&byte));
        let is_edged = || [text.bytes().next(), text.bytes().last()].iter().flatten().all(u8::is_ascii_alphanumeric);
        match self {
            Form::DnsLabel => text.len() <= 63 && !text.contains('.') && is_dns_subdomain(text),
            Form::ServiceName => {
                Form::DnsLabel.fits(text) && text.starts_with(|first: char| first.is_ascii_lowercase())
            }
            Form::Subdomain => is_dns_subdomain(text),
            Form::NamePrefix => match text.strip_suffix('-').and_then(|start| start.get(..start.len().checked_sub(1)?))
            {
                // The server masks the dash and the character before it.
                Some(start) => is_dns_subdomain(&format!("{start}a")),
                None => is_dns_subdomain(text),
            },
            Form::Host => text.len() <= 253 && is_dns_subdomain(text.strip_prefix("*.").unwrap_or(text)),
            Form::PathSegment => !matches!(text, "." | "..") && !text.contains(['/', '%']),
            Form::QualifiedName => {
                let (prefix, name) = text.split_once('/').unwrap_or(("a", text));
                is_dns_subdomain(prefix) && !name.is_empty() && Form::LabelValue.fits(name)
            }
            Form::AnnotationKey => Form::QualifiedName.fits(&text.to_lowercase()),
            Form::LabelValue => text.len() <= 63 && is_made_of(b"-_.") && is_edged(),
            Form::PortName => {
                let has_letter = text.bytes().any(|byte| byte.is_ascii_lowercase());
                text.len() <= 15 && has_letter && !text.contains("--") && Form::DnsLabel.fits(text)
            }
            Form::DataKey => text.len() <= 253 && is_made_of(b"-_.") && text != "." && !text.starts_with(".."),
            Form::VariableName => text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'='),
            Form::StrictVariableName => is_made_of(b"-_.") && !text.starts_with(|first: char| first.is_ascii_digit()),
            Form::HeaderName => is_made_of(b"-"),
            Form::DriverName => text.len() <= 63 && is_dns_subdomain(&text.to_lowercase()),
            Form::DomainPath => text.split_once('/').is_some_and(|(domain, path)| {
                is_dns_subdomain(domain) && !path.is_empty() && is_made_of(b"/-._~%!$&'()*+,;=:")
            }),
            Form::Ip => lenient_ip(text).is_some(),
            Form::Cidr => lenient_cidr(text).is_some(),
            Form::Percentage => text
                .strip_suffix('%')
                .is_some_and(|digits| !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit())),
            Form::RelativePath => !text.starts_with('/') && Form::DescendingPath.fits(text),
            Form::DescendingPath => text.split('/').all(|step| step != ".."),
        }
    }

    /// Completes "must be".
    pub fn name(self) -> &'static str {
        match self {
            Form::DnsLabel | Form::ServiceName => "a DNS label",
            Form::Subdomain | Form::NamePrefix => "a DNS subdomain",
            Form::Host => "a host name",
            Form::PathSegment | Form::DriverName => "a valid name",
            Form::QualifiedName | Form::AnnotationKey => "a qualified name",
            Form::LabelValue => "a label value",
            Form::PortName => "a port name",
            Form::DataKey => "a valid key",
            Form::VariableName | Form::StrictVariableName => "a variable's name",
            Form::HeaderName => "an HTTP header's name",
            Form::DomainPath => "a domain with a path",
            Form::Ip => "an IP address",
            Form::Cidr => "a range of addresses",
            Form::Percentage => "a whole number or a percentage",
            Form::RelativePath => "a relative path",
            Form::DescendingPath => "a path without `..`",
        }
    }

    pub fn rule(self) -> &'static str {
        match self {
            Form::DnsLabel => "use at most 63 lower-case letters, digits and `-`, with a letter or digit at each end",
            Form::ServiceName => {
                "use at most 63 lower-case letters, digits and `-`; start with a letter, and do not end with `-`"
            }
            Form::Subdomain | Form::NamePrefix => {
                "use at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end"
            }
            Form::Host => "use lower-case letters, digits, `-` and `.`, with no scheme or port; it may start with `*.`",
            Form::PathSegment => "leave out `/` and `%`",
            Form::QualifiedName | Form::AnnotationKey => {
                "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end; a domain and one `/` may come first"
            }
            Form::LabelValue => "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
            Form::PortName => {
                "use at most 15 lower-case letters, digits and `-`, with at least one letter; write a port's number without quotes"
            }
            Form::DataKey => "use at most 253 letters, digits, `-`, `_` and `.`, and no `..` at the start",
            Form::VariableName => "use printable ASCII characters other than `=`",
            Form::StrictVariableName => "use letters, digits, `-`, `_` and `.`, and do not start with a digit",
            Form::HeaderName => "use letters, digits and `-`",
            Form::DriverName => "use at most 63 letters, digits, `-` and `.`, with a letter or digit at each end",
            Form::DomainPath => "write it like `example.com/controller`",
            Form::Ip => "write it like `10.0.0.1` or `2001:db8::1`",
            Form::Cidr => "write it like `10.0.0.0/24`, or `10.0.0.1/32` for one address",
            Form::Percentage => "write a number without quotes, or a percentage such as `25%`",
            Form::RelativePath => "do not start with `/`, and leave out `..`",
            Form::DescendingPath => "leave out `..`",
        }
    }
}
