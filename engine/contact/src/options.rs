use crate::Error;

/// An option by name, for a configuration loader.
///
/// ```
/// use zoned_contact::{Options, Setting};
///
/// let mut options = Options::default();
/// let slop = Setting::ALL.iter().find(|setting| setting.name == "slop").unwrap();
/// slop.set(&mut options, 0.25)?;
/// assert_eq!(options.slop, 0.25);
/// assert!(slop.set(&mut options, -1.0).is_err());
/// # Ok::<(), zoned_contact::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// The name of the field in [`Options`].
    pub name: &'static str,
    /// The type of its value.
    pub kind: SettingKind,
    /// The least valid value.
    pub min: f64,
    /// The greatest valid value.
    pub max: f64,
    read: fn(&Options) -> f64,
    write: fn(&mut Options, f64),
}

/// The type of a [`Setting`]'s value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingKind {
    /// Any number.
    Number,
    /// A whole number. A fraction is cut off.
    Count,
    /// 0 for false and 1 for true.
    Switch,
}

impl Setting {
    /// Its value in `options`.
    pub fn get(&self, options: &Options) -> f64 {
        (self.read)(options)
    }

    /// Changes it in `options`, if `value` is in range.
    pub fn set(&self, options: &mut Options, value: f64) -> Result<(), Error> {
        self.check(value)?;
        (self.write)(options, value);
        Ok(())
    }

    fn check(&self, value: f64) -> Result<(), Error> {
        let Self { name, min, max, .. } = *self;
        (min..=max).contains(&value).then_some(()).ok_or(Error::OutOfRange {
            name,
            value,
            min,
            max,
        })
    }
}

trait Value {
    const KIND: SettingKind;
    fn from_number(number: f64) -> Self;
}

impl Value for f32 {
    const KIND: SettingKind = SettingKind::Number;
    fn from_number(number: f64) -> Self {
        number as Self
    }
}

impl Value for u32 {
    const KIND: SettingKind = SettingKind::Count;
    fn from_number(number: f64) -> Self {
        number as Self
    }
}

impl Value for bool {
    const KIND: SettingKind = SettingKind::Switch;
    fn from_number(number: f64) -> Self {
        number != 0.0
    }
}

/// Declares each option once, so that the struct, its defaults and the table cannot disagree.
macro_rules! options {
    ($(
        $(#[$doc:meta])*
        $name:ident: $type:ty = $default:literal in $min:literal..=$max:literal,
    )*) => {
        /// The tuning of contact. [`Setting::ALL`] lists the fields by name.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Options {
            $(
                $(#[$doc])*
                #[doc = concat!("\n\nThe default is ", stringify!($default), ".")]
                pub $name: $type,
            )*
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Setting {
            /// Every field of [`Options`], with its range.
            pub const ALL: &[Self] = &[$(Self {
                name: stringify!($name),
                kind: <$type>::KIND,
                min: $min as f64,
                max: $max as f64,
                read: |options| options.$name.into(),
                write: |options, number| options.$name = Value::from_number(number),
            },)*];
        }
    };
}

options! {
    /// The overlap that a pair may keep, in world units.
    slop: f32 = 0.0 in 0..=10,
    /// The part of an overlap beyond the slop that one tick removes. At 0 every body is a sensor:
    /// events are raised, and contact moves nothing.
    push_out_fraction: f32 = 1.0 in 0..=1,
    /// The part of the push that is withheld from a pair which touched in the tick before.
    damping: f32 = 0.0 in 0..=1,
    /// A pushed body that would end nearer than this to where it began stays exactly there.
    min_correction: f32 = 0.001 in 0..=1,
    /// How far one tick may part a pair, in world units. 0 sets no limit.
    max_separation: f32 = 0.0 in 0..=1000,
    /// The gap within which a pair is checked, so that a push does not make an unseen overlap.
    /// Behind a body that walks more than half of this in a tick, the gap is wider.
    broadphase_inflation: f32 = 0.35 in 0..=100,
    /// Widens that gap by the way each body travels in this time.
    velocity_inflation_seconds: f32 = 0.0 in 0..=10,
    /// The part of the closing speed that an impulse returns. A pair without an impulse body is
    /// parted further, by this part of the way it closed.
    restitution: f32 = 0.0 in 0..=1,
    /// The greatest sideways impulse between bodies, as a multiple of the head-on impulse.
    friction: f32 = 0.0 in 0..=10,
    /// Whether an impulse off the centre changes a body's spin.
    angular_response: bool = true in 0..=1,
    /// The most that one impulse changes a spin, in radians a second.
    max_spin_change: f32 = 6.0 in 0..=1000,
    /// Whether a pair that sinks deeper than `max_penetration` along its way is taken back to
    /// where it met. This also catches bodies too fast for substeps.
    swept: bool = false in 0..=1,
    /// The depth from which `swept` acts, in world units.
    max_penetration: f32 = 0.15 in 0..=100,
    /// How often `swept` halves the way in search of the meeting.
    swept_iterations: u32 = 8 in 1..=24,
    /// The most pairs checked in a tick. The others wait their turn, and raise no event meanwhile.
    max_checks: u32 = 200_000 in 1..=100_000_000,
    /// The fastest that contact moves a soft body, in units a second. 0 sets no limit. A body that
    /// walks faster than this can force its way through others.
    soft_push_speed: f32 = 0.0 in 0..=10_000,
    /// How fast a body leaves an obstacle that turned solid around it, in units a second.
    escape_speed: f32 = 6.0 in 0.125..=10_000,
    /// The most bodies that may have a profile at once.
    max_profiles: u32 = 100_000 in 0..=10_000_000,
}

impl Options {
    /// Checks every field against its range.
    pub fn validate(&self) -> Result<(), Error> {
        Setting::ALL.iter().try_for_each(|setting| setting.check(setting.get(self)))
    }

    /// Whether a pair is parted by just its overlap beyond the slop.
    pub(crate) fn is_rigid(&self) -> bool {
        self.push_out_fraction == 1.0
            && [self.damping, self.max_separation, self.restitution] == [0.0; 3]
    }

    pub(crate) fn is_sensor(&self) -> bool {
        self.push_out_fraction == 0.0
    }
}
