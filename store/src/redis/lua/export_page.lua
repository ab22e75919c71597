check_ticket()
hold()
return read_keys({ unpack(ARGV, args_taken + 1) })
