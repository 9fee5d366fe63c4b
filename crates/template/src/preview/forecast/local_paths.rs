//! A local path that is still in the template when it is sent.

use super::is_rewritten;
use super::tally::Tally;
use crate::preview::evaluate::Evaluator;
use crate::{Certainty, Packaging, Template, TemplateError};

pub fn check(side: &Evaluator<'_>, template: &Template, tally: &mut Tally<'_>) -> Result<(), TemplateError> {
    for local in template.local_paths() {
        // A macro of one's own may make an address of it.
        if local.packaging != Packaging::Snippet && is_rewritten(template) {
            continue;
        }
        let fault = Certainty::Proved.fault(
            format!("{} is the local path {:?}, which AWS cannot read", local.property, local.path),
            "name an object in S3, or have it packaged: a manifest's `template` is, with admin.asset_bucket_prefix",
        );
        let declaration = local.resource.as_ref().and_then(|id| side.declared("Resources", id));
        tally.check(&local.subject, |probe| {
            let is_present = declaration.map_or(Ok(Some(true)), |resource| side.is_present(resource, probe))?;
            Ok(Vec::from_iter((is_present == Some(true)).then(|| fault.clone())))
        })?;
    }
    Ok(())
}
