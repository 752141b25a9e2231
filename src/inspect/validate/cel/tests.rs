use base::Source;

use super::*;

fn run(rule: &str) -> Result<bool, Stop> {
    let parse = |text| yaml::read(&Source::detached(text)).unwrap().remove(0);
    let value =
        parse("{namespace: a-b, max-wait: 90s, ports: [{n: 80}, {n: 443, tls: true}], tags: {a: x}, later: LATER}");
    let schema = parse("properties: {max-wait: {format: duration}, tags: {additionalProperties: {}}}");
    let context = Context { patterns: &Patterns::default(), is_known: &|node| node.text() != "LATER" };
    Programs::default().get(rule).ok_or(Stop::Unsupported)?.run(&context, &value, &schema)
}

#[test]
fn rules_that_hold_do_and_their_negations_do_not() {
    for rule in [
        "1 + 2 * 3 == 7 && -7 / 2 == -3 && 0x10 % 5 == 1 && 1.5e1 > 14",
        "has(self.ports) ? !has(self.ports[0].tls) : false",
        "self.ports.all(a, self.ports.exists_one(b, a.n == b.n))",
        "self.ports.filter(p, has(p.tls)).map(p, p.n) == [443]",
        "self.tags.all(key, value, key == 'a' && value in ['x']) && 'a' in self.tags && size(self.tags) == 1",
        r#"self.__namespace__.matches(r"""^\w-b$""") && self.__namespace__.split('-')[1].upperAscii() == "\x42""#,
        "self.max__dash__wait > duration('1m') && self.max__dash__wait.getSeconds() == 90",
        "self.?absent.deeper.orValue(3) == 3 && self.tags[?'a'].hasValue() && !oldSelf.hasValue()",
        "quantity('1Gi').isGreaterThan(quantity('1G')) && isIP('::1') && !isCIDR('10.0.0.1')",
        "cel.bind(n, self.ports.map(p, p.n), n.sum() == 523 && n.isSorted() && sets.contains(n, [80]))",
        "type(self.ports[0].n) == int && {'a': 'x'} == self.tags // a comment",
        "self.absent == 1 || self.later == 1 || true",
    ] {
        assert_eq!((run(rule), run(&format!("!({rule}\n)"))), (Ok(true), Ok(false)), "{rule}");
    }
}

#[test]
fn an_error_counts_only_if_nothing_unknown_could_have_settled_the_rule() {
    assert_eq!(run("self.absent == 1"), Err(Stop::Error("there is no field `absent`".into())));
    assert_eq!(run("self.absent == 1 || self.later == 1"), Err(Stop::Pending));
    assert_eq!(run("self.absent == 1 || novel(1)"), Err(Stop::Unsupported));
}

#[test]
fn a_rule_that_is_too_deep_or_too_costly_is_not_run() {
    assert_eq!(run(&format!("{}true", "!".repeat(10_000))), Err(Stop::Unsupported));
    let doubling = "cel.bind(a, a + a, ".repeat(28);
    assert_eq!(run(&format!("cel.bind(a, [1], {doubling}a == []{})", ")".repeat(28))), Err(Stop::Unsupported));
}
