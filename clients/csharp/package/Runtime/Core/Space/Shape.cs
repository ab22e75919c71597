using System;
using System.Collections.Generic;

namespace Zoned
{
    public enum ShapeKind
    {
        /// <summary>A later server's shape. It goes unpredicted, and arrives as a correction.</summary>
        Unknown,
        Circle,
        Box,
        Triangle,
    }

    /// <summary>An area of the ground plane: part of a wall, a portal or an object's footprint.</summary>
    public readonly struct Shape
    {
        private readonly GroundVector[]? corners;

        private Shape(
            ShapeKind kind, GroundVector centre, GroundVector half, GroundVector axis, GroundVector[]? corners = null)
        {
            Kind = kind;
            Centre = centre;
            Half = half;
            Axis = axis;
            this.corners = corners;
        }

        public ShapeKind Kind { get; }

        public GroundVector Centre { get; }

        /// <summary>Half of a box's size, along its own axes.</summary>
        public GroundVector Half { get; }

        /// <summary>The unit direction of a box's own X.</summary>
        public GroundVector Axis { get; }

        /// <summary>A circle's radius.</summary>
        public double Radius => Half.X;

        /// <summary>A triangle's corners.</summary>
        public IReadOnlyList<GroundVector> Corners => corners ?? Array.Empty<GroundVector>();

        private static GroundVector UnitX => new(1, 0);

        internal static Shape Parse(JsonValue json)
        {
            static GroundVector Point(JsonValue pair) => new(pair[0].AsDouble(), pair[1].AsDouble());

            switch (json["type"].AsString())
            {
                case "circle":
                    return Circle(Point(json["centre"]), json["radius"].AsDouble());
                case "box":
                    var min = Point(json["min"]);
                    var max = Point(json["max"]);
                    return new Shape(ShapeKind.Box, (min + max) * 0.5, (max - min) * 0.5, UnitX);
                case "rotated_box":
                    return new Shape(ShapeKind.Box, Point(json["centre"]), Point(json["half"]), Point(json["axis"]));
                case "triangle":
                    var points = json["corners"];
                    var corners = new[] { Point(points[0]), Point(points[1]), Point(points[2]) };
                    return new Shape(
                        ShapeKind.Triangle,
                        (corners[0] + corners[1] + corners[2]) * (1.0 / 3),
                        default,
                        UnitX,
                        corners);
                default:
                    return default;
            }
        }

        /// <summary>A footprint is a radius, two sizes, or two sizes and a yaw.</summary>
        internal static Shape OfFootprint(FieldValue footprint, GroundVector centre)
        {
            if (footprint.Count < 2)
            {
                return Circle(centre, footprint[0].AsDouble());
            }
            var half = new GroundVector(footprint[0].AsDouble(), footprint[1].AsDouble()) * 0.5;
            double yaw = footprint[2].AsDouble();
            return new Shape(ShapeKind.Box, centre, half, new GroundVector(Math.Cos(yaw), -Math.Sin(yaw)));
        }

        internal Separation SeparationOf(GroundVector point)
        {
            switch (Kind)
            {
                case ShapeKind.Circle:
                    var fromCentre = Separation.Along(point - Centre);
                    return new Separation(fromCentre.Distance - Radius, fromCentre.Away);
                case ShapeKind.Box:
                    var across = new GroundVector(-Axis.Z, Axis.X);
                    var own = FromUprightBox((point - Centre).Dot(Axis), (point - Centre).Dot(across));
                    return new Separation(own.Distance, (Axis * own.Away.X) + (across * own.Away.Z));
                case ShapeKind.Triangle:
                    return FromTriangle(point, corners!);
                default:
                    return new Separation(double.PositiveInfinity, UnitX);
            }
        }

        private static Shape Circle(GroundVector centre, double radius) =>
            new(ShapeKind.Circle, centre, new GroundVector(radius, radius), UnitX);

        private static Separation FromTriangle(GroundVector point, GroundVector[] corners)
        {
            var first = corners[1] - corners[0];
            var second = corners[2] - corners[0];
            int winding = ((first.X * second.Z) - (first.Z * second.X)).CompareTo(0);
            var farthestLine = new Separation(double.NegativeInfinity, UnitX);
            var nearestEdge = new Separation(double.PositiveInfinity, UnitX);
            for (int index = 0; index < 3; index++)
            {
                var edge = Separation.Along(corners[(index + 1) % 3] - corners[index]);
                var offset = point - corners[index];
                var outward = new GroundVector(edge.Away.Z, -edge.Away.X) * winding;
                if (offset.Dot(outward) > farthestLine.Distance)
                {
                    farthestLine = new Separation(offset.Dot(outward), outward);
                }
                var fromEdge =
                    Separation.Along(offset - (edge.Away * Math.Clamp(offset.Dot(edge.Away), 0, edge.Distance)));
                if (fromEdge.Distance < nearestEdge.Distance)
                {
                    nearestEdge = fromEdge;
                }
            }
            return winding != 0 && farthestLine.Distance <= 0 ? farthestLine : nearestEdge;
        }

        private Separation FromUprightBox(double x, double z)
        {
            double outX = Math.Abs(x) - Half.X;
            double outZ = Math.Abs(z) - Half.Z;
            double signX = x < 0 ? -1 : 1;
            double signZ = z < 0 ? -1 : 1;
            if (outX > 0 && outZ > 0)
            {
                return Separation.Along(new GroundVector(signX * outX, signZ * outZ));
            }
            return outX > outZ
                ? new Separation(outX, new GroundVector(signX, 0))
                : new Separation(outZ, new GroundVector(0, signZ));
        }
    }

    /// <summary>
    /// How far a point is outside a shape, negative if inside, and the unit direction that leads away.
    /// </summary>
    internal readonly struct Separation
    {
        public Separation(double distance, GroundVector away)
        {
            Distance = distance;
            Away = away;
        }

        public double Distance { get; }

        public GroundVector Away { get; }

        public static Separation Along(GroundVector offset)
        {
            double length = offset.Length;
            return new Separation(length, length > 0 ? offset * (1 / length) : new GroundVector(1, 0));
        }
    }
}
