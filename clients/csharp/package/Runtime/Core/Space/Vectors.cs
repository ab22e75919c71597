using System;

namespace Zoned
{
    /// <summary>A point or a direction in the server's space, which is right-handed with Y up.</summary>
    public readonly struct Vec3
    {
        public Vec3(double x, double y, double z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        public double X { get; }

        public double Y { get; }

        public double Z { get; }

        public double Length => Math.Sqrt((X * X) + (Y * Y) + (Z * Z));

        /// <summary>The point without its height.</summary>
        public GroundVector Ground => new(X, Z);

        public static Vec3 operator +(Vec3 a, Vec3 b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);

        public static Vec3 operator -(Vec3 a, Vec3 b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

        public static Vec3 operator *(Vec3 a, double scale) => new(a.X * scale, a.Y * scale, a.Z * scale);

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
    }

    /// <summary>A point or a direction on the ground plane.</summary>
    public readonly struct GroundVector
    {
        public GroundVector(double x, double z)
        {
            X = x;
            Z = z;
        }

        public double X { get; }

        public double Z { get; }

        public double Length => Math.Sqrt(Dot(this));

        public static GroundVector operator +(GroundVector a, GroundVector b) => new(a.X + b.X, a.Z + b.Z);

        public static GroundVector operator -(GroundVector a, GroundVector b) => new(a.X - b.X, a.Z - b.Z);

        public static GroundVector operator *(GroundVector a, double scale) => new(a.X * scale, a.Z * scale);

        public double Dot(GroundVector other) => (X * other.X) + (Z * other.Z);

        public override string ToString() => FormattableString.Invariant($"({X}, {Z})");
    }

    /// <summary>The value of a <c>vec2</c> field.</summary>
    public readonly struct Vec2
    {
        public Vec2(double x, double y)
        {
            X = x;
            Y = y;
        }

        public double X { get; }

        public double Y { get; }

        public override string ToString() => FormattableString.Invariant($"({X}, {Y})");
    }

    /// <summary>The value of a <c>quat3</c> field: a rotation, as a unit quaternion.</summary>
    public readonly struct Quat
    {
        public Quat(double x, double y, double z, double w)
        {
            X = x;
            Y = y;
            Z = z;
            W = w;
        }

        public double X { get; }

        public double Y { get; }

        public double Z { get; }

        public double W { get; }

        public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z}, {W})");
    }
}
