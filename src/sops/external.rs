//! Matches what the real sops printed for a file with the file itself.

use super::envelope::{COMMENT_TYPE, Envelope};
use super::tree::{self, Content, Document, Field, Member};

/// Gives each clear field the position of its encrypted twin, and marks it secret unless the file shows it.
pub fn adopt_positions(clear: &mut [Document], encrypted: &[Document]) {
    for (index, document) in clear.iter_mut().enumerate() {
        adopt(document, encrypted.get(index).map_or(&[], Vec::as_slice));
    }
}

fn adopt(clear: &mut [Member], encrypted: &[Member]) {
    let mut twins = tree::fields(encrypted).filter(|field| !is_encrypted_comment(field));
    for field in clear.iter_mut().filter_map(Member::as_field_mut) {
        let twin = twins.next();
        if let Some(twin) = twin {
            (field.key_pos, field.pos) = (twin.key_pos, twin.pos);
        }
        match (&mut field.content, twin.map(|twin| &twin.content)) {
            (Content::List(members) | Content::Map(members), Some(Content::List(twins) | Content::Map(twins))) => {
                adopt(members, twins);
            }
            (Content::List(members) | Content::Map(members), _) => adopt(members, &[]),
            (Content::Leaf(leaf), Some(Content::Leaf(stored))) => {
                field.secret = leaf.clear_bytes() != stored.clear_bytes();
            }
            (Content::Leaf(_), _) => field.secret = true,
            (Content::Null, _) => {}
        }
    }
}

fn is_encrypted_comment(field: &Field) -> bool {
    field.content.as_string().and_then(Envelope::parse).is_some_and(|envelope| envelope.type_name == COMMENT_TYPE)
}

#[cfg(test)]
mod tests {
    use base::Source;
    use yaml::Secrecy;

    use super::*;
    use crate::sops::Store;
    use crate::sops::envelope::Cipher;
    use crate::sops::nodes::NodeMaker;

    #[test]
    fn only_what_the_file_does_not_show_is_secret() {
        let seal = |type_name| Cipher::new(&[1; 32]).unwrap().seal(b"x", type_name, b":").unwrap();
        let read = |text: String| Store::Yaml.read(&Source::detached(text)).unwrap();
        let encrypted = read(format!("a: shown\nb:\n- {}\n- {}\n- 7\n", seal("comment"), seal("str")));
        let mut clear = read("a: shown\nb:\n# note\n- hidden\n- 7\nc: extra\n".to_owned());

        adopt_positions(&mut clear, &encrypted);

        let root = NodeMaker { secrecy: Secrecy::from_index(0), ..NodeMaker::default() }.document(&clear[0]);
        assert_eq!(format!("{root:?}"), r#"{"a": "shown", "b": ["<secret>", "7"], "c": "<secret>"}"#);
    }
}
