using System;

namespace UnityEngine
{
    public enum KeyCode
    {
        E = 101,
    }

    public struct Vector3
    {
        public float x;
        public float y;
        public float z;

        public Vector3(float x, float y, float z)
        {
            this.x = x;
            this.y = y;
            this.z = z;
        }

        public static Vector3 operator +(Vector3 a, Vector3 b) => new(a.x + b.x, a.y + b.y, a.z + b.z);
    }

    public struct Quaternion
    {
        private System.Numerics.Quaternion value;

        public Quaternion(float x, float y, float z, float w)
        {
            value = new System.Numerics.Quaternion(x, y, z, w);
        }

        public static Vector3 operator *(Quaternion rotation, Vector3 point)
        {
            var turned = System.Numerics.Vector3.Transform(
                new System.Numerics.Vector3(point.x, point.y, point.z), rotation.value);
            return new Vector3(turned.X, turned.Y, turned.Z);
        }

        public static Quaternion Euler(float x, float y, float z)
        {
            const float Radians = MathF.PI / 180;
            var rotation = System.Numerics.Quaternion.CreateFromYawPitchRoll(y * Radians, x * Radians, z * Radians);
            return new Quaternion { value = rotation };
        }
    }

    public static class Input
    {
        public static float GetAxisRaw(string axisName) =>
            FakeEngine.Axes.TryGetValue(axisName, out float value) ? value : 0;

        public static bool GetKeyDown(KeyCode key) => FakeEngine.PressedKey == key;
    }

    public static class Debug
    {
        public static void Log(object message) => FakeEngine.Console.Add($"{message}");

        public static void LogWarning(object message, Object context) => FakeEngine.Console.Add($"warning: {message}");

        public static void LogException(Exception exception, Object context) =>
            FakeEngine.Console.Add($"exception: {exception.Message}");
    }
}
