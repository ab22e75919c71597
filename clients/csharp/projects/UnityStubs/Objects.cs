// The little of UnityEngine that the package uses, with just enough behaviour to test against.
// What Unity itself lacks is in FakeEngine.

using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public class Object
    {
        public string name { get; set; } = "";

        internal bool IsDestroyed { get; set; }

        /// <summary>As in Unity, a destroyed object equals null.</summary>
        public static bool operator ==(Object a, Object b) =>
            ReferenceEquals(a?.IsDestroyed == false ? a : null, b?.IsDestroyed == false ? b : null);

        public static bool operator !=(Object a, Object b) => !(a == b);

        /// <summary>
        /// The copy shares its prefab's components, so a test may use a prefab that has any only once.
        /// </summary>
        public static GameObject Instantiate(
            GameObject original, Vector3 position, Quaternion rotation, Transform parent)
        {
            var copy = new GameObject();
            copy.transform.SetPositionAndRotation(position, rotation);
            copy.transform.parent = parent;
            foreach (var component in original.Components.Where(component => component is MonoBehaviour))
            {
                component.gameObject = copy;
                copy.Components.Add(component);
            }
            return copy;
        }

        public static void Destroy(Object obj)
        {
            obj.IsDestroyed = true;
            (obj as GameObject)?.Components.ForEach(Destroy);
        }

        public override bool Equals(object obj) => ReferenceEquals(this, obj);

        public override int GetHashCode() => base.GetHashCode();
    }

    public sealed class GameObject : Object
    {
        public GameObject()
        {
            transform = AddComponent<Transform>();
        }

        public Transform transform { get; }

        public bool activeSelf { get; private set; } = true;

        internal List<Component> Components { get; } = new();

        public void SetActive(bool value) => activeSelf = value;

        public T AddComponent<T>()
            where T : Component
        {
            var component = (T)System.Activator.CreateInstance(typeof(T));
            component.gameObject = this;
            Components.Add(component);
            return component;
        }

        public bool TryGetComponent<T>(out T component)
        {
            component = (T)(object)Components.Find(candidate => candidate is T);
            return component != null;
        }
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; }

        public Transform transform => gameObject.transform;

        public T GetComponent<T>() => gameObject.TryGetComponent(out T component) ? component : default;
    }

    public sealed class Transform : Component
    {
        public Vector3 position { get; private set; }

        public Quaternion rotation { get; private set; }

        public Transform parent { get; set; }

        public void SetPositionAndRotation(Vector3 position, Quaternion rotation)
        {
            this.position = position;
            this.rotation = rotation;
        }
    }

    public class MonoBehaviour : Component
    {
        public bool isActiveAndEnabled { get; internal set; }
    }

    public sealed class Camera : Component
    {
        public static Camera main { get; } = new GameObject().AddComponent<Camera>();
    }
}
