//! `import --from-cfct`: the configuration says what to read, from its folder and from AWS.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use stackfleet_core::diagnostic::Problems;
use stackfleet_core::model::{AccountId, Admin, Cell, SetName};
use stackfleet_core::planner::read_role;
use stackfleet_core::reading::CellFilter;
use stackfleet_document::Decoded;
use stackfleet_document::limits::MAX_FILE_BYTES;

use super::Import;
use crate::cfct::{self, BASELINE_SET, Configuration, Entry, Fetched, Findings, Origin, SET_PREFIX, Sources};
use crate::live::Live;
use crate::write::Imported;

impl Import {
    /// `destination` is the folder of the manifest that is written, which names the configuration's files where they are.
    pub async fn finish_from_cfct(
        mut self,
        configuration: &Configuration,
        destination: &Path,
        template_bucket: Option<String>,
    ) -> Result<Imported, Problems> {
        let listed = self.cloud.list_sets().await?;
        let named: BTreeSet<SetName> = configuration.entries.iter().map(|entry| entry.set.clone()).collect();
        self.live.directory = self.engine.whole_directory().await?;
        let missing = self.read_sets(named.clone()).await?;
        self.notes.extend(configuration.notes.iter().cloned());
        self.note_what_is_live(&listed, &named, &missing);

        let (mut sources, mut outputs) = (Vec::new(), BTreeMap::new());
        for entry in &configuration.entries {
            let template = self.fetch(&entry.template, configuration, destination).await;
            let parameter_file = match &entry.parameter_file {
                Some(name) => Some(self.fetch(name, configuration, destination).await),
                None => None,
            };
            sources.push(Sources::new(entry, template, parameter_file, self.live.region.as_str()));
            outputs.extend(self.published_outputs(entry).await.map(|values| (entry.set.clone(), values)));
        }
        let ssm = self.cloud.ssm_parameters(&sources.iter().flat_map(Sources::ssm_names).collect(), false).await?;
        let findings = Findings { configuration, sources, baseline: self.baseline(&listed).await?, ssm, outputs };
        let partition = self.cloud.identity().await?.partition;
        let imported = cfct::write(&Live { template_bucket, ..self.live }, &findings, &partition);
        Ok(Imported { notes: [self.notes, imported.notes].concat(), ..imported })
    }

    fn note_what_is_live(&mut self, listed: &[SetName], named: &BTreeSet<SetName>, missing: &[SetName]) {
        let all = |sets: Vec<&SetName>| Vec::from_iter(sets.into_iter().map(SetName::as_str)).join(", ");
        let orphans =
            Vec::from_iter(listed.iter().filter(|set| set.as_str().starts_with(SET_PREFIX) && !named.contains(set)));
        if !orphans.is_empty() {
            self.notes.push(format!("left out, since no entry names them: {}; import them by name", all(orphans)));
        }
        if !missing.is_empty() {
            let elsewhere =
                if self.live.sets.is_empty() { "; if CfCT runs in another region, add --admin-region" } else { "" };
            self.notes.push(format!("not live in {}: {}{elsewhere}", self.live.region, all(missing.iter().collect())));
        }
    }

    async fn fetch(&self, name: &str, configuration: &Configuration, destination: &Path) -> Fetched {
        let url = match name.split_once("://") {
            Some((scheme, rest)) if ["s3", "http", "https"].contains(&&*scheme.to_ascii_lowercase()) => {
                format!("{}://{rest}", scheme.to_ascii_lowercase())
            }
            _ => {
                let path = configuration.folder.join(name);
                let contents = Decoded::read(&path).map_err(|error| error.to_string());
                return Fetched { origin: Origin::Path(relative(&path, destination)), contents };
            }
        };
        let bytes = self.cloud.read_object(&url, MAX_FILE_BYTES).await;
        let contents = bytes.map(|bytes| Decoded::new(&bytes)).map_err(|error| error.problem.message);
        Fetched { origin: Origin::Url(url), contents }
    }

    /// Where they cannot be read, the sets that use them go on reading SSM.
    async fn published_outputs(&self, entry: &Entry) -> Option<BTreeMap<String, String>> {
        let set = self.live.sets.iter().find(|set| set.name == entry.set && !entry.exports.is_empty())?;
        let (cells, definition) = (&set.observed.cells, &set.observed.definition);
        let is_active = |id: &AccountId| self.live.directory.is_active(*id) != Some(false);
        let cell = Cell::new(cells.keys().map(|cell| cell.account).find(is_active)?, entry.regions.first()?);
        let execution_role = definition.execution_role_name.as_deref();
        let role = read_role(&Admin::default(), &set.name, definition.permission_model, execution_role).ok()?;
        self.cloud.stack_outputs(&cell, cells.get(&cell)?.stack_id.as_deref()?, &role).await.ok()?
    }

    async fn baseline(&self, listed: &[SetName]) -> Result<Option<BTreeSet<AccountId>>, Problems> {
        if listed.iter().all(|set| set.as_str() != BASELINE_SET) {
            return Ok(None);
        }
        let cells = self.cloud.list_cells(BASELINE_SET, &CellFilter::default()).await?;
        Ok(Some(cells.into_iter().map(|(cell, _)| cell.account).collect()))
    }
}

/// With `/` between its parts. It is absolute where no relative one leads there, as to another drive.
fn relative(path: &Path, folder: &Path) -> String {
    let real = |folder: &Path| Path::new(".").join(folder).canonicalize().ok();
    let found = path.parent().and_then(real).zip(path.file_name()).map(|(parent, name)| parent.join(name));
    let relative = found.as_ref().and_then(|found| pathdiff::diff_paths(found, real(folder)?));
    relative.or(found).as_deref().unwrap_or(path).to_string_lossy().replace('\\', "/")
}
