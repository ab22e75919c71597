extends RefCounted
## Builds models from Godot's primitive meshes, so that the sample needs no art.

static var _materials: Dictionary[Color, StandardMaterial3D] = {}


static func box(parent: Node3D, color: Color, size: Vector3, at: Vector3) -> MeshInstance3D:
	var mesh := BoxMesh.new()
	mesh.size = size
	return add(parent, mesh, color, at)


static func ball(parent: Node3D, color: Color, radius: float, at: Vector3) -> MeshInstance3D:
	var mesh := SphereMesh.new()
	mesh.radius = radius
	mesh.height = 2.0 * radius
	mesh.radial_segments = 16
	mesh.rings = 8
	return add(parent, mesh, color, at)


## An upright cylinder from [param bottom] to [param top]. A [param taper] of 0 makes a cone.
static func post(
	parent: Node3D, color: Color, radius: float, bottom: float, top: float, taper: float = 1.0
) -> MeshInstance3D:
	var mesh := CylinderMesh.new()
	mesh.bottom_radius = radius
	mesh.top_radius = radius * taper
	mesh.height = top - bottom
	mesh.radial_segments = 32
	return add(parent, mesh, color, Vector3.UP * (bottom + top) / 2.0)


## A shape raised to [param height], around the parent's origin.
static func prism(parent: Node3D, color: Color, shape: ZonedShape, height: float) -> MeshInstance3D:
	if shape.corners.is_empty():
		return post(parent, color, shape.radius, 0.0, height)
	var corners := PackedVector3Array()
	for corner in shape.corners:
		corners.append(Vector3(corner.x - shape.center.x, 0.0, corner.y - shape.center.y))
	# Godot shows the side of a triangle from which its corners run clockwise.
	if (corners[1] - corners[0]).cross(corners[2] - corners[0]).y > 0.0:
		corners.reverse()
	var up := Vector3.UP * height
	var surface := SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	surface.set_smooth_group(-1)
	var from := corners[-1]
	for to in corners:
		for vertex: Vector3 in [
			up, from + up, to + up, from, to, to + up, from, to + up, from + up
		]:
			surface.add_vertex(vertex)
		from = to
	surface.generate_normals()
	return add(parent, surface.commit(), color, Vector3.ZERO)


static func add(parent: Node3D, mesh: Mesh, color: Color, at: Vector3) -> MeshInstance3D:
	if color not in _materials:
		_materials[color] = StandardMaterial3D.new()
		_materials[color].albedo_color = color
	var part := MeshInstance3D.new()
	part.mesh = mesh
	part.material_override = _materials[color]
	part.position = at
	parent.add_child(part)
	return part
