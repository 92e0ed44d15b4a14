// The standard exceptions, for their hierarchy. Other constructors are unknown callees.
namespace std {
struct exception { __unknown_layout __state; exception() {} virtual const char *what() const; };
struct bad_alloc : exception { bad_alloc() {} };
struct bad_array_new_length : bad_alloc { bad_array_new_length() {} };
struct bad_cast : exception { bad_cast() {} };
struct bad_any_cast : bad_cast { bad_any_cast() {} };
struct bad_typeid : exception { bad_typeid() {} };
struct bad_exception : exception { bad_exception() {} };
struct bad_function_call : exception { bad_function_call() {} };
struct bad_optional_access : exception { bad_optional_access() {} };
struct bad_variant_access : exception { bad_variant_access() {} };
struct bad_weak_ptr : exception { bad_weak_ptr() {} };

struct logic_error : exception { logic_error() {} logic_error(const char *) {} };
struct domain_error : logic_error { domain_error() {} domain_error(const char *) {} };
struct invalid_argument : logic_error { invalid_argument() {} invalid_argument(const char *) {} };
struct length_error : logic_error { length_error() {} length_error(const char *) {} };
struct out_of_range : logic_error { out_of_range() {} out_of_range(const char *) {} };
struct future_error : logic_error { future_error() {} future_error(const char *) {} };
struct runtime_error : exception { runtime_error() {} runtime_error(const char *) {} };
struct range_error : runtime_error { range_error() {} range_error(const char *) {} };
struct overflow_error : runtime_error { overflow_error() {} overflow_error(const char *) {} };
struct underflow_error : runtime_error { underflow_error() {} underflow_error(const char *) {} };
struct regex_error : runtime_error { regex_error() {} regex_error(const char *) {} };
struct system_error : runtime_error { system_error() {} };

[[noreturn]] void terminate();
}  // namespace std
