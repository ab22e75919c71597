use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;

use zoned_wire::standard::{Extras, Object, Player, Standard, extra_field};
use zoned_wire::{Archetype, Field, Motion, Projection, Schema};

use crate::error::{SceneError, StartError};

/// What of a game's own state travels to clients. See [`Game::declare`](crate::Game::declare).
///
/// A declaration that breaks a limit keeps the zone from starting, with an error that names it.
#[derive(Default)]
pub struct Declarations {
    schema: Schema,
    player_fields: Vec<Field<Player>>,
    object_fields: Vec<Field<Object>>,
    types: Types,
    fault: Option<StartError>,
}

/// The Rust types that a game has declared.
#[derive(Default)]
pub(super) struct Types {
    archetypes: BTreeMap<TypeId, Arc<dyn Any + Send + Sync>>,
    /// In the order of [`Player::extras`], each with its default value.
    pub(super) player_extras: Extras,
    /// Likewise for [`Object::extras`].
    pub(super) object_extras: Extras,
}

impl Declarations {
    /// An archetype for the pawns whose state is a `T`, which
    /// [`Scene::project`](crate::Scene::project) takes. A type can have only one.
    pub fn archetype<T: 'static>(&mut self, projection: Projection<T>) {
        match self.schema.declare(projection) {
            Ok(archetype) => {
                let earlier = self.types.archetypes.insert(TypeId::of::<T>(), Arc::new(archetype));
                self.refuse_second::<T>(earlier.is_some());
            }
            Err(error) => drop(self.fault.get_or_insert(error.into())),
        }
    }

    /// More fields for every avatar, read from the `T` that
    /// [`Scene::project_player`](crate::Scene::project_player) takes, and until then from its
    /// default. The standard fields use 2 of the 8 public groups, the default one among them, and 3
    /// of the owner's.
    pub fn player_fields<T: Default + Send + Sync + 'static>(
        &mut self,
        fields: impl IntoIterator<Item = Field<T>>,
    ) {
        self.refuse_second::<T>(self.types.player_extra::<T>().is_ok());
        let index = self.types.player_extras.len();
        self.types.player_extras.push(Arc::new(T::default()));
        let within = |field| extra_field(|it: &Player| &it.extras, index, field);
        self.player_fields.extend(fields.into_iter().map(within));
    }

    /// More fields for every level object, read from the `T` that
    /// [`Scene::project_object`](crate::Scene::project_object) takes, and until then from its
    /// default. The standard fields use the default group. None can be owner-only.
    pub fn object_fields<T: Default + Send + Sync + 'static>(
        &mut self,
        fields: impl IntoIterator<Item = Field<T>>,
    ) {
        self.refuse_second::<T>(self.types.object_extra::<T>().is_ok());
        let index = self.types.object_extras.len();
        self.types.object_extras.push(Arc::new(T::default()));
        let within = |field| extra_field(|it: &Object| &it.extras, index, field);
        self.object_fields.extend(fields.into_iter().map(within));
    }

    pub(crate) fn into_schema(self, motion: Motion) -> Result<Schema, StartError> {
        self.finish(motion).map(|(schema, _, _)| schema)
    }

    pub(super) fn finish(
        mut self,
        motion: Motion,
    ) -> Result<(Schema, Standard, Types), StartError> {
        self.fault.map_or(Ok(()), Err)?;
        let standard = Standard::declare_with_object_fields(
            &mut self.schema,
            motion,
            self.player_fields,
            self.object_fields,
        )?;
        // Every player and object starts with the defaults of a game's fields, so those must fit.
        let player = Player { extras: self.types.player_extras.clone(), ..Player::default() };
        let object = Object { extras: self.types.object_extras.clone(), ..Object::default() };
        (standard.player.encode(&player, &[], &mut Vec::new()))
            .and_then(|_| standard.object.encode(&object, &[], &mut Vec::new()))
            .map_err(StartError::DefaultOutOfRange)?;
        Ok((self.schema, standard, self.types))
    }

    fn refuse_second<T>(&mut self, is_second: bool) {
        if is_second {
            self.fault.get_or_insert(StartError::DeclaredTwice(type_name::<T>()));
        }
    }
}

impl Types {
    pub(super) fn archetype<T: 'static>(&self) -> Result<&Archetype<T>, SceneError> {
        let archetype = self.archetypes.get(&TypeId::of::<T>()).and_then(|it| it.downcast_ref());
        archetype.ok_or_else(|| undeclared::<T>("archetype"))
    }

    pub(super) fn player_extra<T: 'static>(&self) -> Result<usize, SceneError> {
        let index = self.player_extras.iter().position(|it| it.is::<T>());
        index.ok_or_else(|| undeclared::<T>("player fields"))
    }

    pub(super) fn object_extra<T: 'static>(&self) -> Result<usize, SceneError> {
        let index = self.object_extras.iter().position(|it| it.is::<T>());
        index.ok_or_else(|| undeclared::<T>("object fields"))
    }
}

fn undeclared<T>(what: &str) -> SceneError {
    SceneError::UnknownName(format!("Game::declare gave the type {} no {what}", type_name::<T>()))
}
