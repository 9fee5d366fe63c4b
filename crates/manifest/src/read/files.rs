//! The files that a manifest names. Each is read once, however many sets use it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use stackfleet_core::diagnostic::{Notice, WarningCode, number};
use stackfleet_core::model::AccountRef;
use stackfleet_document::{Decoded, Node, Position};
use stackfleet_package::{MAX_TEMPLATE_BYTES, Packaged, Packager};
use stackfleet_template::Template;

use super::parameter_file::FileValue;
use crate::item::{Item, Span};
use crate::reader::Reader;

type Cache<T> = RefCell<BTreeMap<PathBuf, Option<T>>>;

pub struct Files<'a> {
    reader: &'a Reader,
    folder: &'a Path,
    /// `None` where there are no buckets, so that local paths stay as they are.
    packager: Option<RefCell<Packager>>,
    templates: Cache<Packaged>,
    parameter_files: Cache<Rc<[Item]>>,
    account_lists: Cache<Rc<[AccountRef]>>,
}

impl<'a> Files<'a> {
    pub fn new(reader: &'a Reader, folder: &'a Path, asset_bucket_prefix: Option<&str>) -> Self {
        let packager = asset_bucket_prefix.map(|prefix| RefCell::new(Packager::new(prefix)));
        let (templates, parameter_files, account_lists) = Default::default();
        Self { reader, folder, packager, templates, parameter_files, account_lists }
    }

    pub fn template(&self, item: &Item) -> Option<Packaged> {
        self.cached(&self.templates, item, |path, contents| {
            let body = &contents.text;
            if body.len() > MAX_TEMPLATE_BYTES {
                let (size, most) = (number(body.len()), number(MAX_TEMPLATE_BYTES));
                let message =
                    format!("{} has {size} bytes, and AWS takes a template of at most {most}", path.display());
                return self.reader.fail(&item.place, message, "split it over several sets");
            }
            let template = Arc::new(located(self.reader, path, Template::from_file(path.display(), contents))?);
            match &self.packager {
                Some(packager) => self.reader.accept(&item.place, packager.borrow_mut().package(path, template)),
                None => Some(Packaged::as_it_is(template)),
            }
        })
    }

    /// An item for each parameter.
    pub fn parameters(&self, item: &Item) -> Option<Rc<[Item]>> {
        let entries = self.cached(&self.parameter_files, item, |path, contents| {
            warn_of_encoding(self.reader, path, contents);
            let values = stackfleet_document::parse_unique(&contents.text).and_then(|root| FileValue::all_in(&root));
            let file = Span::in_file(path.display(), Position::START);
            Some(located(self.reader, path, values)?.iter().map(|value| value.as_item(&file)).collect())
        })?;
        self.reader.spend(&item.place, entries.len()).map(|()| entries)
    }

    pub fn accounts(&self, item: &Item) -> Option<Rc<[AccountRef]>> {
        let accounts = self.cached(&self.account_lists, item, |path, contents| {
            warn_of_encoding(self.reader, path, contents);
            let parsed = crate::accounts::parse_text(&contents.text, &path.display().to_string());
            let report = |problem| self.reader.report(&item.place, problem);
            let list = parsed.map_err(|problems| problems.0.into_iter().for_each(report)).ok()?;
            list.warnings.into_iter().for_each(|warning| self.reader.warn(warning));
            Some(list.accounts.into())
        })?;
        self.reader.spend(&item.place, accounts.len()).map(|()| accounts)
    }

    /// Gives nothing, with no error, for a path that depends on a built-in that is not yet known.
    fn cached<T: Clone>(
        &self,
        cache: &Cache<T>,
        item: &Item,
        parse: impl Fn(&Path, &Decoded) -> Option<T>,
    ) -> Option<T> {
        let typed = self.reader.word(item).filter(|_| !item.is_provisional())?;
        if typed.contains("://") {
            let hint = "name a local file; a template in S3 goes under template_url";
            return self.reader.fail(&item.place, format!("`{}` takes a path, not an address", item.key), hint);
        }
        // A manifest written on Windows should work in a Linux pipeline.
        let path = self.folder.join(typed.replace('\\', "/"));
        let read = |path: &PathBuf| {
            parse(path, &contents(self.reader, &item.place, path, "check the path, which is relative to the manifest")?)
        };
        cache.borrow_mut().entry(path).or_insert_with_key(read).clone()
    }
}

pub fn document(reader: &Reader, path: &Path, hint: &str) -> Option<Node> {
    let contents = contents(reader, &Span::whole(""), path, hint)?;
    warn_of_encoding(reader, path, &contents);
    located(reader, path, stackfleet_document::parse_unique(&contents.text))
}

fn warn_of_encoding(reader: &Reader, path: &Path, contents: &Decoded) {
    if let Some(message) = contents.warning() {
        reader.warn(Notice::new(WarningCode::FileNotUnicode, path.display(), message));
    }
}

fn contents(reader: &Reader, named_at: &Span, path: &Path, hint: &str) -> Option<Decoded> {
    let report = |error: std::io::Error| {
        let hint = if error.kind() == std::io::ErrorKind::FileTooLarge { "split it into several files" } else { hint };
        reader.error(named_at, format!("cannot read {}: {error}", path.display()), hint);
    };
    Decoded::read(path).map_err(report).ok()
}

fn located<T>(reader: &Reader, path: &Path, result: Result<T, stackfleet_document::Error>) -> Option<T> {
    result.map_err(|error| reader.error(&Span::in_file(path.display(), error.position), error.message, error.hint)).ok()
}
