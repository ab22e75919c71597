local plan, barrier = find_instance(take_wanted(), arg())
if not plan then return { false, barrier } end
make_instance(plan)
return { plan.zone, false }
