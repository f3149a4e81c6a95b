//! Kernel statements whose expressions have their widths.

use super::nets::{NetId, Nets};
use super::term::{Read, Term};

#[derive(Clone)]
pub(super) enum Statement {
    Assign {
        target: NetId,
        value: Term,
    },
    If {
        test: Term,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    /// The last arm has no label.
    Case {
        subject: Term,
        arms: Vec<(Option<Term>, Vec<Statement>)>,
    },
}

/// The statements that assign a net for which `keep` holds, with the branches that lead to them.
pub(super) fn project(block: &[Statement], keep: &dyn Fn(NetId) -> bool) -> Vec<Statement> {
    let one = |statement: &Statement| match statement {
        Statement::Assign { target, .. } => keep(*target).then(|| statement.clone()),
        Statement::If { test, then, otherwise } => {
            let (then, otherwise) = (project(then, keep), project(otherwise, keep));
            (!then.is_empty() || !otherwise.is_empty()).then(|| Statement::If { test: test.clone(), then, otherwise })
        }
        Statement::Case { subject, arms } => {
            let arms: Vec<_> = arms.iter().map(|(label, body)| (label.clone(), project(body, keep))).collect();
            arms.iter().any(|(_, body)| !body.is_empty()).then(|| Statement::Case { subject: subject.clone(), arms })
        }
    };
    block.iter().filter_map(one).collect()
}

/// Whether every path through `block` assigns something.
pub(super) fn always_assigns(block: &[Statement]) -> bool {
    block.iter().any(|statement| match statement {
        Statement::Assign { .. } => true,
        Statement::If { then, otherwise, .. } => always_assigns(then) && always_assigns(otherwise),
        Statement::Case { arms, .. } => arms.iter().all(|(_, body)| always_assigns(body)),
    })
}

pub(super) fn assignments(block: &[Statement]) -> usize {
    let count = |statement: &Statement| match statement {
        Statement::Assign { .. } => 1,
        Statement::If { then, otherwise, .. } => assignments(then) + assignments(otherwise),
        Statement::Case { arms, .. } => arms.iter().map(|(_, body)| assignments(body)).sum(),
    };
    block.iter().map(count).sum()
}

/// The bits that `block` reads. With `only_live`, it is one net's, and what a later statement overrides does not count.
pub(super) fn reads(block: &[Statement], only_live: bool) -> Vec<Read> {
    let first = block.iter().rposition(|statement| only_live && always_assigns(std::slice::from_ref(statement)));
    let one = |statement: &Statement| match statement {
        Statement::Assign { value, .. } => value.reads(),
        Statement::If { test, then, otherwise } => {
            [test.reads(), reads(then, only_live), reads(otherwise, only_live)].concat()
        }
        Statement::Case { subject, arms } => {
            let arm = |(label, body): &(Option<Term>, Vec<_>)| {
                [label.as_ref().map(Term::reads).unwrap_or_default(), reads(body, only_live)].concat()
            };
            subject.reads().into_iter().chain(arms.iter().flat_map(arm)).collect()
        }
    };
    block[first.unwrap_or(0)..].iter().flat_map(one).collect()
}

/// One net's statements as a conditional expression, given the value they start from.
pub(super) fn as_expression(block: &[Statement], nets: &Nets, start: &str) -> String {
    block.iter().fold(start.to_owned(), |before, statement| {
        let value = |body| as_expression(body, nets, &before);
        match statement {
            Statement::Assign { value, .. } => value.text(nets),
            Statement::If { test, then, otherwise } => {
                format!("({}) ? ({}) : ({})", test.text(nets), value(then), value(otherwise))
            }
            Statement::Case { subject, arms } => arms.iter().rev().fold(before.clone(), |rest, (label, body)| {
                let Some(label) = label else { return value(body) };
                format!("(({}) == {}) ? ({}) : ({rest})", subject.operand(nets), label.text(nets), value(body))
            }),
        }
    })
}

/// Appends `block` as procedural code, assigning with `operator`.
pub(super) fn print(out: &mut String, block: &[Statement], nets: &Nets, operator: &str, depth: usize) {
    let pad = "  ".repeat(depth);
    for statement in block {
        match statement {
            Statement::Assign { target, value } => {
                *out += &format!("{pad}{} {operator} {};\n", nets.all[*target].name, value.text(nets));
            }
            Statement::If { test, then, otherwise } => {
                *out += &format!("{pad}if ({}) begin\n", test.text(nets));
                print(out, then, nets, operator, depth + 1);
                let mut rest = otherwise;
                while let [Statement::If { test, then, otherwise }] = rest.as_slice() {
                    *out += &format!("{pad}end else if ({}) begin\n", test.text(nets));
                    print(out, then, nets, operator, depth + 1);
                    rest = otherwise;
                }
                if !rest.is_empty() {
                    *out += &format!("{pad}end else begin\n");
                    print(out, rest, nets, operator, depth + 1);
                }
                *out += &format!("{pad}end\n");
            }
            Statement::Case { subject, arms } => {
                *out += &format!("{pad}case ({})\n", subject.operand(nets));
                for (label, body) in arms {
                    *out += &format!("{pad}  {}: begin\n", label.as_ref().map_or("default".into(), |it| it.text(nets)));
                    print(out, body, nets, operator, depth + 2);
                    *out += &format!("{pad}  end\n");
                }
                *out += &format!("{pad}endcase\n");
            }
        }
    }
}
