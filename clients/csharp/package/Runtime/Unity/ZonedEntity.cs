using System;
using System.Collections.Generic;
using UnityEngine;

namespace Zoned.Unity
{
    /// <summary>A prefab, or a part of one, and the name that selects it.</summary>
    [Serializable]
    public sealed class NamedObject
    {
        [SerializeField] private string name;
        [SerializeField] private GameObject gameObject;

        public NamedObject(string name, GameObject gameObject)
        {
            this.name = name;
            this.gameObject = gameObject;
        }

        public string Name => name.Trim();

        public GameObject GameObject => gameObject;
    }

    /// <summary>
    /// Ties a prefab's instance to its entity. <see cref="PrefabBinder"/> adds one if the prefab has none.
    /// </summary>
    [AddComponentMenu("zoned/Zoned Entity")]
    [DisallowMultipleComponent]
    public sealed class ZonedEntity : MonoBehaviour
    {
        private static readonly FieldKey Yaw = new("yaw");

        [Tooltip("Turn it off for an avatar that your own character controller moves. It is still placed once.")]
        [SerializeField] private bool followsServer = true;

        [Tooltip("Children, each of which is active only while the level object has the visual variant of that name, "
            + "or has none and is in the state of that name.")]
        [SerializeField] private List<NamedObject> variants = new();

        /// <summary>The level object has changed.</summary>
        public event Action<LevelObject>? Changed;

        /// <summary>It is set after <c>Awake</c> and <c>OnEnable</c>, and before <c>Start</c>.</summary>
        public Entity? Entity { get; private set; }

        /// <summary>Null unless the entity is a level object.</summary>
        public LevelObject? LevelObject { get; private set; }

        public List<NamedObject> Variants => variants;

        public bool FollowsServer
        {
            get => followsServer;
            set => followsServer = value;
        }

        internal static Quaternion RotationOf(Entity entity, LevelObject? levelObject)
        {
            if (levelObject != null)
            {
                return Axes.YawToUnity(Math.Atan2(-levelObject.Footprint.Axis.Z, levelObject.Footprint.Axis.X));
            }
            // A game's own archetype may mean something else by the name.
            var yaw = entity[Yaw];
            return Axes.YawToUnity(yaw.Codec?.Kind == ValueKind.Real ? yaw.AsDouble() : 0);
        }

        internal void Show(Entity entity, LevelObject? levelObject)
        {
            Entity = entity;
            LevelObject = levelObject;
            if (levelObject == null)
            {
                return;
            }
            string shown = levelObject.VisualVariant.Length > 0 ? levelObject.VisualVariant : levelObject.State;
            foreach (var variant in variants)
            {
                var child = variant.GameObject;
                if (child != null)
                {
                    // One child may be listed under several names.
                    child.SetActive(variants.Exists(other => other.GameObject == child && other.Name == shown));
                }
            }
            Changed?.Invoke(levelObject);
        }

        internal void Follow(ZonedClient client)
        {
            if (followsServer && Entity != null)
            {
                transform.SetPositionAndRotation(
                    client.DrawnPosition(Entity).ToUnity(), RotationOf(Entity, LevelObject));
            }
        }
    }
}
