use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn pipes(text: &str) -> Vec<String> {
    let template = Template::parse(text, Dialect::Blocks);
    assert_eq!(template.errors, [], "{text}");
    template
        .pipes
        .iter()
        .map(|it| format!("{}>{}", template.at(&it.input).trim(), template.at(&it.name)))
        .collect()
}

#[test]
fn finds_each_pipe_and_its_input() {
    let text = r#"@let t = a || b | one;
        <i *ngIf="c | two as d" [x]="{ k: e | three: (f | four) }"></i>
        @for (r of rows | five; track r) { {n | six, plural, other {x}} } {{ `a|${g() | seven}` }}"#;
    assert_eq!(pipes(text), ["a || b>one", "c>two", "e>three", "f>four", "rows>five", "n>six", "g()>seven"]);
    assert_eq!(pipes("{{ a |\u{a0}b }}"), ["a>b"]);
}

#[test]
fn text_is_not_a_pipe() {
    let text = r#"<!-- {{ a | p }} --> {{ 'a | p' }} {{ /a|p/.test(b) }} <style>a { b: {{ a | p }} }</style>
        <i title="a | p" [x]="'{{ a | p }}'" ngNonBindable>{{ a | p }}</i> me@example.com"#;
    assert_eq!(pipes(text), [""; 0]);
}

#[test]
fn faults_are_errors() {
    let faults = [
        "<b></i>",
        "@if (a) {",
        "}",
        "@for (a of b) {}",
        "{{ a + }}",
        "{{ a b }}",
        "<i [a]=\"(b\">",
        "<div/>",
        "{ a",
    ];
    for text in faults {
        assert_eq!(Template::parse(text, Dialect::Blocks).errors.len(), 1, "{text}");
    }
    assert_eq!(Template::parse("@if } <p>a<li>b", Dialect::Plain).errors, []);
}

#[test]
fn what_the_compiler_takes_is_no_error() {
    for text in [
        r#"<a class="x" ="48"></a>"#,
        "<p =>",
        "<Style>a { b: c }</style>",
        "<style>a {}</styles> {</ STYLE >",
        "<TEXTAREA>{</textarea>",
        "<Svg><div/></Svg>",
        "{{ a //<b }}",
    ] {
        assert_eq!(Template::parse(text, Dialect::Blocks).errors, [], "{text}");
    }
}

#[test]
fn an_element_that_the_next_closes_does_not_hold_it() {
    let template = Template::parse(r#"<li aria-hidden="true"><b></b><li>"#, Dialect::Blocks);
    let is_unannounced = template.elements.iter().map(|it| template.is_unannounced(it));
    assert_eq!(Vec::from_iter(is_unannounced), [true, true, false]);
    assert_eq!(template.within(&template.elements[0]).len(), 1);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), cases: 3000, ..Default::default() })]

    #[test]
    fn any_text_gives_ranges_within_it(
        text in r#"(<i|</|>|/>|@if|@let |@for|\{\{|\}\}|[{}()\[\]"'`|,;=*\\ é/.?:a1]|\$\{| \[a\]="|<textarea>){0,30}"#
    ) {
        let template = Template::parse(&text, Dialect::Blocks);
        for pipe in &template.pipes {
            prop_assert!(text.get(pipe.input.clone()).is_some() && !template.at(&pipe.name).is_empty());
        }
        prop_assert!(template.errors.iter().all(|(at, _)| *at <= text.len()));
    }
}
