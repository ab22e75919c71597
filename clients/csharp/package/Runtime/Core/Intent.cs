using System;

namespace Zoned
{
    internal enum IntentKind
    {
        Stop,
        Direction,
        Target,
        Report,
    }

    /// <summary>How the player wants to move, until the next steer.</summary>
    public readonly struct Intent
    {
        /// <summary>Fits a float, and is beyond any map.</summary>
        private const double MaxCoordinate = 1e30;

        private Intent(IntentKind kind, Vec3 vector, double? yaw = null)
        {
            Kind = kind;
            Vector = new Vec3(Finite(vector.X), Finite(vector.Y), Finite(vector.Z));
            Yaw = yaw.HasValue ? Finite(yaw.Value) : (double?)null;
        }

        public static Intent Stop => default;

        internal IntentKind Kind { get; }

        internal Vec3 Vector { get; }

        internal double? Yaw { get; }

        /// <summary>Whether it means the same in any zone, and however often it is said.</summary>
        internal bool IsLasting => Kind is IntentKind.Stop or IntentKind.Direction;

        /// <summary>Walk this way: at full speed for a length of 1 or more, and slower for less.</summary>
        public static Intent Direction(GroundVector direction) =>
            new(IntentKind.Direction, new Vec3(direction.X, 0, direction.Z));

        /// <summary>Walk straight to this point of the present zone, and stop on it.</summary>
        public static Intent Target(GroundVector point) => new(IntentKind.Target, new Vec3(point.X, 0, point.Z));

        /// <summary>
        /// Stand where your own character controller has put the player, as far as the server allows.
        /// The yaw is in radians about Y. Without one, the player faces the way that they moved.
        /// </summary>
        public static Intent Report(Vec3 position, double? yaw = null) => new(IntentKind.Report, position, yaw);

        /// <summary>A gateway would close the session over a bad number, so the one call fails instead.</summary>
        private static double Finite(double coordinate) => double.IsFinite(coordinate)
            ? Math.Clamp(coordinate, -MaxCoordinate, MaxCoordinate)
            : throw new ArgumentOutOfRangeException(nameof(coordinate), coordinate, "a coordinate must be finite");
    }

    /// <summary>An intent as it is sent.</summary>
    internal struct Steer
    {
        public uint Number;
        public Intent Intent;

        /// <summary>The zone that a target or a report lies in.</summary>
        public string Zone;
    }
}
