use std::any::{Any, TypeId, type_name};
use std::collections::BTreeMap;
use std::sync::Arc;

use zoned_wire::standard::{Player, Standard};
use zoned_wire::{Archetype, Field, Motion, Projection, Schema};

use crate::SceneError;

/// What of a game's own state travels to clients. See [`Game::declare`](crate::Game::declare).
///
/// A declaration that breaks a limit keeps the zone from starting, with an error that names it.
#[derive(Default)]
pub struct Declarations {
    schema: Schema,
    player_fields: Vec<Field<Player>>,
    types: Types,
    fault: Option<String>,
}

/// The Rust types that a game has declared.
#[derive(Default)]
pub(crate) struct Types {
    archetypes: BTreeMap<TypeId, Arc<dyn Any + Send + Sync>>,
    /// In the order of [`Player::extras`], each with its default value.
    pub(crate) extras: Vec<Arc<dyn Any + Send + Sync>>,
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
            Err(error) => drop(self.fault.get_or_insert(error.to_string())),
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
        self.refuse_second::<T>(self.types.extra::<T>().is_ok());
        let index = self.types.extras.len();
        self.types.extras.push(Arc::new(T::default()));
        self.player_fields
            .extend(fields.into_iter().map(|field| Player::extra_field(index, field)));
    }

    pub(crate) fn finish(mut self, motion: Motion) -> Result<(Schema, Standard, Types), String> {
        self.fault.map_or(Ok(()), Err)?;
        let standard = Standard::declare(&mut self.schema, motion, self.player_fields);
        Ok((self.schema, standard.map_err(|error| error.to_string())?, self.types))
    }

    fn refuse_second<T>(&mut self, is_second: bool) {
        if is_second {
            self.fault.get_or_insert(format!("the type {} is declared twice", type_name::<T>()));
        }
    }
}

impl Types {
    pub(crate) fn archetype<T: 'static>(&self) -> Result<&Archetype<T>, SceneError> {
        let archetype = self.archetypes.get(&TypeId::of::<T>()).and_then(|it| it.downcast_ref());
        archetype.ok_or_else(|| undeclared::<T>("archetype"))
    }

    pub(crate) fn extra<T: 'static>(&self) -> Result<usize, SceneError> {
        self.extras
            .iter()
            .position(|it| it.is::<T>())
            .ok_or_else(|| undeclared::<T>("player fields"))
    }
}

fn undeclared<T>(what: &str) -> SceneError {
    SceneError::UnknownName(format!("Game::declare gave the type {} no {what}", type_name::<T>()))
}
