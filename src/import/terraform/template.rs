//! Works out the expressions in a string template, and has hcl-rs render it.

use hcl::eval::Evaluate;
use hcl::template::{IfDirective, Interpolation, Template as Rendering};
use hcl_edit::template::{Directive, Element, Template};

use super::expression::Context;
use crate::import::tree::{Node, Place, Value};
use crate::import::unknown::{Outcome, Unknown};

pub(super) fn render(template: &Template, context: &Context, place: &Place) -> Outcome {
    // "${var.zones}" is the list itself.
    if let Some(Element::Interpolation(only)) = template.as_single_element() {
        return context.evaluate(&only.expr);
    }
    let mut parts = Vec::new();
    let text = resolve(template, context, &mut parts)?.evaluate(&hcl::eval::Context::new());
    let text = text.map_err(|_| Unknown::invalid(format!("the template at {place} is invalid")))?;
    Ok(Node::derived(Value::Text(text.into()), &parts, place))
}

/// Whether a template, as written, has a `~` that hcl-rs applies differently from Terraform.
pub(super) fn strips_across_lines(written: &str) -> bool {
    let has_lines = written.trim().contains('\n') || written.contains("\\n");
    let is_heredoc = written.trim_start().starts_with("<<");
    has_lines && written.contains("{~") || is_heredoc && written.contains("~}")
}

/// The same template with constants for its expressions, which are added to `parts`.
fn resolve(template: &Template, context: &Context, parts: &mut Vec<Node>) -> Outcome<Rendering> {
    let mut resolved = Rendering::new();
    for element in template.iter() {
        context.scope.workspace.spend(1)?;
        resolved = match element {
            Element::Literal(text) => {
                context.scope.workspace.spend_on_text(text.len())?;
                resolved.add_literal(text.as_str())
            }
            Element::Interpolation(gap) => {
                let node = context.evaluate(&gap.expr)?;
                let text = node.text().ok_or_else(|| {
                    let (place, kind) = (context.place(&gap.expr), node.kind());
                    Unknown::invalid(format!("the template at {place} cannot hold {kind}"))
                })?;
                parts.push(node);
                resolved.add_interpolation(Interpolation::new(text).with_strip(gap.strip))
            }
            Element::Directive(directive) => unroll(directive, context, parts)?
                .into_iter()
                .fold(resolved, Rendering::add_directive),
        };
    }
    Ok(resolved)
}

/// The branch that is taken, or each turn of the loop, between the marks that trim its spaces.
fn unroll(
    directive: &Directive,
    context: &Context,
    parts: &mut Vec<Node>,
) -> Outcome<Vec<IfDirective>> {
    let mut section = |template, context: &Context, open, close| {
        let body = resolve(template, context, parts)?;
        Ok(IfDirective::new(true, body).with_if_strip(open).with_endif_strip(close))
    };
    match directive {
        Directive::If(choice) => {
            let (then, end) = (&choice.if_expr, choice.endif_expr.strip);
            let taken = match (context.condition(&then.cond_expr)?, &choice.else_expr) {
                (true, other) => {
                    Some((&then.template, then.strip, other.as_ref().map_or(end, |e| e.strip)))
                }
                (false, other) => other.as_ref().map(|other| (&other.template, other.strip, end)),
            };
            taken
                .into_iter()
                .map(|(body, open, close)| section(body, context, open, close))
                .collect()
        }
        Directive::For(each) => {
            let (head, end) = (&each.for_expr, each.endfor_expr.strip);
            let key = head.key_var.as_ref().map(|name| name.as_str());
            let turns = context.turns(key, &head.value_var, &head.collection_expr)?;
            turns.iter().map(|turn| section(&head.template, turn, head.strip, end)).collect()
        }
    }
}
