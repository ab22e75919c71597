//! The `[contact]` section of `world.toml`.

use std::collections::BTreeMap;

use zoned_contact::tolerances::{MAX_COORDINATE, MAX_WEIGHT, MIN_RADIUS, MIN_WEIGHT};
use zoned_contact::{LayerMatrix, Options, Profile, Resolution, Setting, SettingKind};
use zoned_ids::{Name, check_name};

use crate::LookupError;
use crate::reader::geometry::{heights, pair};
use crate::reader::{Table, Value};

const RESOLUTIONS: [(&str, Resolution); 3] =
    [("hard", Resolution::Hard), ("soft", Resolution::Soft), ("impulse", Resolution::Impulse)];

/// How bodies meet throughout a world.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ContactSettings {
    /// The tuning.
    pub options: Options,
    /// Which layers meet.
    pub layers: LayerMatrix,
    /// The profiles, by name.
    pub profiles: BTreeMap<Name, Profile>,
    /// For a spawned entity whose kind is not the name of a profile.
    pub default_profile: Option<Profile>,
    /// What a player's client is told when contact moves their avatar.
    pub correction_tag: Option<Name>,
}

impl ContactSettings {
    pub(crate) fn read(value: &Value<'_>) -> Option<Self> {
        let table = value.table()?;
        let mut settings = Self { options: options(&table), ..Self::default() };
        for [a, b] in table.each("apart", layer_pair) {
            settings.layers.set(a, b, false);
        }
        for (name, value) in table.read("profiles", Value::entries).unwrap_or_default() {
            if let Err(fault) = check_name(name) {
                value.error::<()>(format!("the profile's name {name:?} {fault}"));
            }
            // A broken profile is listed too, so that what names it is not blamed.
            let profile = profile(&value).unwrap_or(Profile::circle(MIN_RADIUS));
            settings.profiles.insert(name.into(), profile);
        }
        settings.default_profile = table.read("default_profile", |it| settings.named(it));
        settings.correction_tag = table.read("correction_tag", Value::name);
        Some(settings)
    }

    /// The profile of this name.
    ///
    /// # Errors
    /// Says that there is none, and which was probably meant.
    pub fn profile(&self, name: &str) -> Result<Profile, LookupError> {
        let names = self.profiles.keys().map(|it| &**it);
        self.profiles
            .get(name)
            .copied()
            .ok_or_else(|| LookupError::unknown("contact profile", name, names))
    }

    /// The profile of a pawn of this kind: the one of the same name, or else the default one.
    ///
    /// # Errors
    /// There is neither.
    pub fn profile_of(&self, kind: &str) -> Result<Profile, LookupError> {
        let known = self.profiles.get(kind).copied().or(self.default_profile);
        known.map_or_else(|| self.profile(kind), Ok)
    }

    pub(crate) fn named(&self, value: &Value<'_>) -> Option<Profile> {
        self.profile(value.text()?).map_or_else(|fault| value.error(fault.to_string()), Some)
    }
}

fn options(table: &Table<'_>) -> Options {
    let mut options = Options::default();
    for setting @ Setting { name, kind, min, max, .. } in Setting::ALL {
        table.read(name, |value| {
            let number = match kind {
                SettingKind::Number => value.number(*min as f32..=*max as f32)?.into(),
                SettingKind::Count => value.integer(*min as u32..=*max as u32)?.into(),
                SettingKind::Switch => value.boolean()?.into(),
            };
            setting.set(&mut options, number).map_or_else(|error| value.error(error), Some)
        });
    }
    options
}

fn layer_pair(value: &Value<'_>) -> Option<[zoned_contact::Layer; 2]> {
    match value.list()?.as_slice() {
        [a, b] => a.layer().zip(b.layer()).map(Into::into),
        _ => value.expected("a list of pairs of layers"),
    }
}

fn profile(value: &Value<'_>) -> Option<Profile> {
    let table = value.table()?;
    let switch = |key| table.read(key, Value::boolean).unwrap_or(false);
    let side = |it: &Value<'_>| it.number(2.0 * MIN_RADIUS..=MAX_COORDINATE);
    let outline = table.exactly_one(&["radius", "size"]).and_then(|found| match found {
        (0, radius) => radius.number(MIN_RADIUS..=MAX_COORDINATE).map(Profile::circle),
        (_, size) => pair(&size, side).map(|size| Profile::rectangle(size.x, size.y)),
    });
    let mut profile = outline.unwrap_or(Profile::circle(MIN_RADIUS));
    profile.weight = table.read("weight", |it| it.number(MIN_WEIGHT..=MAX_WEIGHT)).unwrap_or(1.0);
    profile.immovable = switch("immovable");
    profile.heights = table.read("heights", heights).unwrap_or_default();
    profile.layer = table.read("layer", Value::layer).unwrap_or_default();
    profile.mask = table.read("mask", Value::layer_mask).unwrap_or(profile.mask);
    profile.debris = switch("debris");
    profile.resolution =
        table.read("resolution", |it| it.one_of("resolution", RESOLUTIONS)).unwrap_or_default();
    outline.map(|_| profile)
}
