//! Rewrites Terraform's JSON syntax in its native one, so that there is one language to evaluate.

use hcl_edit::Ident;
use hcl_edit::expr::Expression;
use hcl_edit::template::StringTemplate;

use crate::import::document;
use crate::import::tree::Node;

/// Arguments of a resource whose objects are maps. Any other object there is a nested block.
const MAP_ARGUMENTS: [&str; 4] = ["for_each", "labels", "metadata", "variables"];

#[derive(Default)]
struct Translation {
    text: String,
    lines: Vec<(usize, u64)>,
}

/// The native text, and the line of the JSON file at each of its offsets.
pub(super) fn translate(name: &str, text: &str) -> Result<(String, Vec<(usize, u64)>), String> {
    let mut native = Translation::default();
    for (key, node) in document::parse(name, text)?.iter().flat_map(members) {
        match key.as_str() {
            _ if !name.ends_with(".tf.json") && !name.ends_with(".tofu.json") => {
                native.attribute(&key, &node, false)
            }
            "resource" | "data" => native.blocks(&key, &key, 2, &node),
            "variable" | "module" | "output" => native.blocks(&key, &key, 1, &node),
            "locals" => native.blocks(&key, &key, 0, &node),
            _ => {}
        }
    }
    Ok((native.text, native.lines))
}

fn members(object: &Node) -> Vec<(String, Node)> {
    object.entries().into_iter().filter(|(key, _)| key != "//").collect()
}

fn quoted(text: &str) -> String {
    Expression::from(text).to_string()
}

impl Translation {
    fn write(&mut self, node: &Node, text: &str) {
        self.lines.extend(node.place.line.map(|line| (self.text.len(), line)));
        self.text += text;
    }

    /// `labels` more levels of keys are labels, and a list at any level repeats the block.
    fn blocks(&mut self, kind: &str, heading: &str, labels: usize, node: &Node) {
        if let Some(items) = node.items() {
            items.iter().for_each(|item| self.blocks(kind, heading, labels, item));
        } else if labels > 0 {
            for (label, inner) in members(node) {
                self.blocks(kind, &format!("{heading} {}", quoted(&label)), labels - 1, &inner);
            }
        } else {
            self.write(node, &format!("{heading} {{\n"));
            members(node).iter().for_each(|(key, inner)| self.member(kind, key, inner));
            self.text += "}\n";
        }
    }

    fn member(&mut self, kind: &str, key: &str, node: &Node) {
        let first = node.items().map_or(Some(node.clone()), |items| items.first().cloned());
        let is_block = first.is_some_and(|first| first.is_map())
            && !MAP_ARGUMENTS.contains(&key)
            && Ident::try_new(key).is_ok();
        match (kind, key, node.text()) {
            ("resource", ..) if is_block => self.blocks(kind, key, (key == "dynamic").into(), node),
            ("variable", "type", Some(text)) => self.write(node, &format!("type = {text}\n")),
            _ => self.attribute(key, node, kind != "variable"),
        }
    }

    fn attribute(&mut self, key: &str, node: &Node, has_templates: bool) {
        // Nothing can refer to a name that is no identifier.
        if Ident::try_new(key).is_ok() {
            self.write(node, &format!("{key} = "));
            self.value(node, has_templates);
            self.text += "\n";
        }
    }

    fn value(&mut self, node: &Node, has_templates: bool) {
        let string = |text: &str| match hcl_edit::parser::parse_template(text) {
            Ok(template) if has_templates && text.contains('{') => {
                Expression::from(StringTemplate::from(template)).to_string()
            }
            _ => quoted(text),
        };
        if let Some(items) = node.items() {
            self.write(node, "[");
            for item in items {
                self.value(&item, has_templates);
                self.text += ", ";
            }
            self.text += "]";
        } else if node.is_map() {
            self.write(node, "{\n");
            for (key, inner) in node.entries() {
                self.write(&inner, &format!("{} = ", string(&key)));
                self.value(&inner, has_templates);
                self.text += "\n";
            }
            self.text += "}";
        } else {
            let text = node.text().unwrap_or_else(|| "null".into());
            self.write(node, &if node.is_text() { string(&text) } else { text });
        }
    }
}
