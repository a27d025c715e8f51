//! Where each `$ref` of a schema leads. The validator's resolver cannot serve here: it reads values that round
//! numbers, and gives up on a whole schema for one outside `$ref`.

use oriel_tool::json::Exact;
use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use url::Url;

pub(super) const KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];
/// Each `$ref` and `$id` is joined to a copy of the `$id` above it.
const MAX_ID_BYTES: usize = 2000;

/// By the address of the subschema that holds the `$ref`.
pub(super) struct References<'a>(FxHashMap<*const Exact, &'a Exact>);

impl<'a> References<'a> {
    pub fn of(root: &'a Exact) -> Self {
        let base = Url::parse("json-schema:///").expect("it is a URL");
        let mut named = FxHashMap::from_iter([(base.clone(), root)]);
        let (mut holders, mut unseen) = (Vec::new(), vec![(root, base)]);
        while let Some((part, mut base)) = unseen.pop() {
            let id = part["$id"].as_str().and_then(|it| base.join(it).ok());
            if let Some(id) = id.filter(|it| it.as_str().len() <= MAX_ID_BYTES) {
                base = at(&id, None);
                // Before 2019-09, an anchor is an `$id` with a fragment.
                named.entry(at(&id, id.fragment())).or_insert(part);
            }
            for anchor in ["$anchor", "$dynamicAnchor"].into_iter().filter_map(|key| part[key].as_str()) {
                named.entry(at(&base, Some(anchor))).or_insert(part);
            }
            holders.extend(reference(part).and_then(|it| Some((part, base.join(it).ok()?))));
            let below = part.members().map(|it| it.1).chain(part.as_array().unwrap_or_default());
            let can_hold = |it: &&Exact| matches!(it, Exact::Object(_) | Exact::Array(_));
            unseen.extend(below.filter(can_hold).map(|it| (it, base.clone())));
        }
        let target = |url: &Url| {
            let fragment = url.fragment().unwrap_or_default();
            let pointed =
                || named.get(&at(url, None))?.pointer(&percent_decode_str(fragment).decode_utf8().ok()?);
            named.get(url).copied().or_else(pointed)
        };
        Self(
            holders
                .iter()
                .filter_map(|(part, url)| Some((std::ptr::from_ref(*part), target(url)?)))
                .collect(),
        )
    }

    pub fn target(&self, schema: &Exact) -> Option<&'a Exact> {
        self.0.get(&std::ptr::from_ref(schema)).copied()
    }
}

/// A dynamic one is taken to lead where it does within its own resource.
fn reference(schema: &Exact) -> Option<&str> {
    KEYWORDS.into_iter().find_map(|key| schema[key].as_str())
}

fn at(url: &Url, fragment: Option<&str>) -> Url {
    let mut url = url.clone();
    url.set_fragment(fragment.filter(|it| !it.is_empty()));
    url
}
