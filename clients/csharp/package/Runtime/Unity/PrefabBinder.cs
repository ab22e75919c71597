using System.Collections.Generic;
using UnityEngine;

namespace Zoned.Unity
{
    /// <summary>Keeps an instance of a prefab for each level object and entity in view, and moves it.</summary>
    [AddComponentMenu("zoned/Prefab Binder")]
    [DefaultExecutionOrder(-900)]
    [RequireComponent(typeof(ZonedConnection))]
    public sealed class PrefabBinder : MonoBehaviour, ILevelObjectBinder
    {
        private static readonly FieldKey Kind = new("kind");

        [Tooltip("For level objects, by their definition, such as chest.cache, or else its kind, such as chest. "
            + "An entry without a prefab shows nothing.")]
        [SerializeField] private List<NamedObject> definitions = new();

        [Tooltip("For other entities, by what game code spawned them as, or else their archetype, such as player.")]
        [SerializeField] private List<NamedObject> archetypes = new();

        [Tooltip("For this player's own avatar. Without one, it looks like any other player.")]
        [SerializeField] private GameObject? avatarPrefab;

        private readonly Dictionary<Entity, ZonedEntity> instances = new();
        private readonly HashSet<string> warnings = new();
        private ZonedConnection connection = null!;
        private ZonedClient? client;

        public List<NamedObject> Definitions => definitions;

        public List<NamedObject> Archetypes => archetypes;

        public GameObject? AvatarPrefab
        {
            get => avatarPrefab;
            set => avatarPrefab = value;
        }

        /// <summary>The instance that shows an entity, or null.</summary>
        public ZonedEntity? Find(Entity entity) =>
            instances.TryGetValue(entity, out var instance) && instance != null ? instance : null;

        void ILevelObjectBinder.Bound(LevelObject levelObject) =>
            Spawn(Choose(definitions, levelObject.DefinitionKey, levelObject.Kind), levelObject.Entity, levelObject);

        void ILevelObjectBinder.Resolved(LevelObject levelObject)
        {
            // The definition was there when the object was bound.
        }

        void ILevelObjectBinder.Changed(LevelObject levelObject, LevelObject before) =>
            Find(levelObject.Entity)?.Show(levelObject.Entity, levelObject);

        void ILevelObjectBinder.Unbound(LevelObject levelObject) => Despawn(levelObject.Entity);

        private void Awake() => connection = GetComponent<ZonedConnection>();

        private void Update()
        {
            if (connection.Client != client)
            {
                Detach();
                Attach(connection.Client);
            }
            foreach (var instance in instances.Values)
            {
                // The game may have destroyed it.
                if (instance != null)
                {
                    instance.Follow(client!);
                }
            }
        }

        private void OnDisable() => Detach();

        private void Attach(ZonedClient? next)
        {
            client = next;
            if (next == null)
            {
                return;
            }
            next.EntityEntered += Enter;
            next.EntityLeft += Despawn;
            next.AddBinder(this);
            foreach (var entity in next.Entities)
            {
                Enter(entity);
            }
        }

        private void Detach()
        {
            if (client != null)
            {
                client.EntityEntered -= Enter;
                client.EntityLeft -= Despawn;
                client.RemoveBinder(this);
                client = null;
            }
            foreach (var entity in new List<Entity>(instances.Keys))
            {
                Despawn(entity);
            }
        }

        private void Enter(Entity entity)
        {
            if (client == null || entity.Archetype.IsObject)
            {
                return;
            }
            string archetype = entity.Archetype.Name;
            string kind = archetype == "entity" ? entity[Kind].AsString() : archetype;
            Spawn(
                entity == client.Avatar && avatarPrefab != null ? avatarPrefab : Choose(archetypes, kind, archetype),
                entity,
                null);
        }

        private GameObject? Choose(List<NamedObject> prefabs, string exact, string general)
        {
            var entry = prefabs.Find(prefab => prefab.Name == exact) ?? prefabs.Find(prefab => prefab.Name == general);
            if (entry == null && warnings.Add(exact))
            {
                Debug.LogWarning(
                    $"zoned: the Prefab Binder has no entry for {exact}, which is therefore not shown", this);
            }
            return entry?.GameObject;
        }

        private void Spawn(GameObject? prefab, Entity entity, LevelObject? levelObject)
        {
            if (prefab == null || client == null)
            {
                return;
            }
            var created = Instantiate(
                prefab, client.DrawnPosition(entity).ToUnity(), ZonedEntity.RotationOf(entity, levelObject), transform);
            created.name = levelObject?.Placement ?? entity.ToString();
            var instance = created.TryGetComponent(out ZonedEntity own) ? own : created.AddComponent<ZonedEntity>();
            instances[entity] = instance;
            instance.Show(entity, levelObject);
        }

        private void Despawn(Entity entity)
        {
            if (instances.Remove(entity, out var instance) && instance != null)
            {
                Destroy(instance.gameObject);
            }
        }
    }
}
