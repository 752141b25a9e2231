use base::{Result, Secrecy};

use crate::*;

struct Plain;

impl Host for Plain {
    fn join(&self, a: Secrecy, _: Secrecy) -> Secrecy {
        a
    }

    fn now(&self) -> Result<std::time::Duration> {
        Ok(Default::default())
    }

    fn fill_random(&self, _: &mut [u8]) -> Result<()> {
        Ok(())
    }
}

#[test]
fn a_template_with_every_kind_of_node_renders() {
    let text = r#"{{ define "t" }}<{{ . }}>{{ end }} {{- range $i, $x := .list }}{{ if eq $i 0 }}{{ continue }}
        {{- else if $x }}{{ template "t" $x | printf "%05.1f" }}{{ end }}{{ end }}{{/* c */}} {{ .no.such }}"#;
    let syntax = Syntax::new(Functions::builtin());
    let mut templates = Templates::default();
    templates.add("main", &Template::parse(text.as_bytes(), Origin::At(base::Pos::NONE), &syntax).unwrap());
    let dot = Map::from_iter([("list", List::new(vec![1.0.into(), 2.5.into()]).into())]);
    let rendered = Evaluator::new(&templates, &syntax, &Plain, Options::default()).render("main", &dot.into()).unwrap();
    assert_eq!(String::from_utf8_lossy(&rendered.bytes), "<002.5> <no value>");
}
