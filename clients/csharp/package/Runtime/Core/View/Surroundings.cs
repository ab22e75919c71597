using System;
using System.Collections.Generic;

namespace Zoned
{
    /// <summary>What could stop the avatar nearby, and how it slides along that.</summary>
    internal sealed class Surroundings
    {
        /// <summary>An overlap that counts as none, in world units.</summary>
        private const double Skin = 0.001;

        /// <summary>Enough for a corner. A disc that is still not free is wedged.</summary>
        private const int MaxPushes = 8;

        /// <summary>Bounds the work for a tiny, fast body. What remains of the move is dropped.</summary>
        private const int MaxSteps = 256;

        private readonly List<Shape> shapes = new(16);
        private Zone zone = null!;
        private double radius;

        /// <summary>Finds the walls and solid objects within <paramref name="travel"/> of the avatar's body.</summary>
        public void Gather(Zone zone, Entity avatar, LevelObjects objects, Vec3 from, double travel)
        {
            this.zone = zone;
            radius = avatar[StandardFields.Radius].AsDouble();
            uint layers = (uint)avatar[StandardFields.Layers].AsDouble();
            uint worldStates = (uint)avatar[StandardFields.WorldStates].AsDouble();
            var body = new Heights(avatar[StandardFields.BodyHeights], above: from.Y);

            bool Stops(int layer, Heights heights) => ((layers >> layer) & 1) == 1 && heights.Overlaps(body);

            shapes.Clear();
            var walls = zone.Content.Walls;
            for (int index = 0; index < walls.Count; index++)
            {
                var wall = walls[index];
                if ((wall.WorldStates & worldStates) != 0 && Stops(wall.Layer, wall.Heights))
                {
                    foreach (var shape in wall.Parts)
                    {
                        AddIfNear(shape, from.Ground, travel);
                    }
                }
            }
            foreach (var bound in objects.Bound.Values)
            {
                var entity = bound.Entity;
                if (bound.IsSolid
                    && Stops((int)entity[StandardFields.Layer].AsDouble(), new Heights(entity[StandardFields.Heights])))
                {
                    AddIfNear(bound.Footprint, from.Ground, travel);
                }
            }
        }

        /// <summary>
        /// Where the avatar ends when it tries a move. It goes in steps of half its radius, so that its
        /// centre is never inside a shape, and is pushed clear after each.
        /// </summary>
        public GroundVector Slide(GroundVector at, GroundVector move)
        {
            double steps = Math.Ceiling(move.Length / (radius / 2));
            for (int step = 0; step < Math.Min(steps, MaxSteps); step++)
            {
                var next = at + (move * (1 / steps));
                if (!PushClear(ref next))
                {
                    break;
                }
                at = next;
            }
            return at;
        }

        private void AddIfNear(Shape shape, GroundVector from, double travel)
        {
            if (shape.SeparationOf(from).Distance < travel + radius)
            {
                shapes.Add(shape);
            }
        }

        /// <summary>The deepest overlap goes first, so that a wall's face wins over its neighbour's corner.</summary>
        private bool PushClear(ref GroundVector at)
        {
            for (int push = 0; push < MaxPushes; push++)
            {
                at = new GroundVector(
                    Math.Min(Math.Max(at.X, zone.Min.X + radius), zone.Max.X - radius),
                    Math.Min(Math.Max(at.Z, zone.Min.Z + radius), zone.Max.Z - radius));
                var deepest = new Separation(radius, default);
                foreach (var shape in shapes)
                {
                    var found = shape.SeparationOf(at);
                    if (found.Distance < deepest.Distance)
                    {
                        deepest = found;
                    }
                }
                double depth = radius - deepest.Distance;
                if (depth < Skin)
                {
                    return true;
                }
                at += deepest.Away * depth;
            }
            return false;
        }
    }
}
