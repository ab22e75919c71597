using System.Collections.Generic;
using System.Reflection;

namespace UnityEngine
{
    /// <summary>
    /// The tests' side of the stubs: the keyboard, the console, and the calls that Unity makes by name.
    /// </summary>
    public static class FakeEngine
    {
        public static Dictionary<string, float> Axes { get; } = new();

        public static KeyCode? PressedKey { get; set; }

        public static List<string> Console { get; } = new();

        public static void Enable(GameObject target) => Call(target, "OnEnable", isEnabled: true);

        public static void Disable(GameObject target) => Call(target, "OnDisable", isEnabled: false);

        public static void Awake(GameObject target) => Call(target, "Awake", isEnabled: false);

        public static void Start(GameObject target) => Call(target, "Start", isEnabled: true);

        /// <summary>Runs one frame, with the components in the order in which they were added.</summary>
        public static void Update(GameObject target)
        {
            Call(target, "Update", isEnabled: true);
            PressedKey = null;
        }

        private static void Call(GameObject target, string method, bool isEnabled)
        {
            foreach (var component in target.Components)
            {
                if (component is MonoBehaviour behaviour)
                {
                    behaviour.isActiveAndEnabled = isEnabled;
                    behaviour.GetType().GetMethod(
                        method, BindingFlags.Instance | BindingFlags.NonPublic)?.Invoke(behaviour, null);
                }
            }
        }
    }
}
