# The standard containers, in forms whose failure to allocate is a MemoryError.
#
# Cython lets that end the process in `vector.assign(count, value)`, in copying a container by `=`
# or from a Python one, in a map's `[]` with a new key, and in making a `std::deque`.

cdef extern from * nogil:
    """
    #include <deque>
    #include <memory>

    template <class Vector, class Value>
    static inline void zn_refill(Vector& items, size_t count, const Value& value) {
        items.assign(count, static_cast<typename Vector::value_type>(value));
    }

    template <class Container>
    static inline void zn_copy_into(Container& items, const Container& others) { items = others; }

    template <class Map, class Key>
    static inline void zn_add_key(Map& items, const Key& key) { items[key]; }

    template <class T>
    class zn_deque {
        std::unique_ptr<std::deque<T>> items;
        std::deque<T>& made() {
            if (!items) items.reset(new std::deque<T>());
            return *items;
        }

    public:
        size_t size() const { return items ? items->size() : 0; }
        bool empty() const { return !items || items->empty(); }
        T& operator[](size_t index) { return (*items)[index]; }
        T& front() { return items->front(); }
        T& back() { return items->back(); }
        void push_back(const T& item) { made().push_back(item); }
        void resize(size_t count) { if (count != size()) made().resize(count); }
        void pop_front() { items->pop_front(); }
        void pop_back() { items->pop_back(); }
        void clear() { if (items) items->clear(); }
    };
    """
    void refill "zn_refill" [Vector, Value](Vector& items, size_t count, Value value) except +
    void copy_into "zn_copy_into" [Container](Container& items, Container& others) except +
    void add_key "zn_add_key" [Map, Key](Map& items, Key key) except +

    cdef cppclass deque "zn_deque" [T]:
        size_t size()
        bint empty()
        T& operator[](size_t)
        T& front()
        T& back()
        void push_back(const T&) except +
        void resize(size_t) except +
        void pop_front()
        void pop_back()
        void clear()
