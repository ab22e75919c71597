using System;
using UnityEngine;

namespace Zoned.Unity
{
    /// <summary>
    /// The only place where the two spaces meet. The server's is right-handed and Unity's left-handed,
    /// both with Y up, so Z changes its sign and X and Y stay. A map then looks from above as it does in
    /// its editor. In both spaces a thing faces along its own +Z.
    /// </summary>
    public static class Axes
    {
        private const double DegreesPerRadian = 180 / Math.PI;

        /// <summary>Converts a position, a direction or a velocity.</summary>
        public static Vector3 ToUnity(this Vec3 vector) => new((float)vector.X, (float)vector.Y, (float)-vector.Z);

        /// <summary>Converts a point or a direction on the ground, which is at a height of 0.</summary>
        public static Vector3 ToUnity(this GroundVector vector) => new Vec3(vector.X, 0, vector.Z).ToUnity();

        /// <summary>Mirrors a rotation, and then turns the thing about so that its +Z is its front again.</summary>
        public static Quaternion ToUnity(this Quat rotation) =>
            new((float)-rotation.Z, (float)rotation.W, (float)-rotation.X, (float)rotation.Y);

        /// <summary>The rotation of something that has this yaw on the server, in radians.</summary>
        public static Quaternion YawToUnity(double yaw) =>
            new Quat(0, Math.Sin(yaw / 2), 0, Math.Cos(yaw / 2)).ToUnity();

        /// <summary>
        /// Converts a position, a direction or a velocity. <see cref="Vec3.Ground"/> drops its height.
        /// </summary>
        public static Vec3 ToZoned(this Vector3 vector) => new(vector.x, vector.y, -vector.z);

        /// <summary>The server's yaw, in radians, for a transform's <c>eulerAngles.y</c>.</summary>
        public static double YawToZoned(float degrees) => Math.PI - (degrees / DegreesPerRadian);
    }
}
