// What map and set share: a ring of nodes in order, and an array of them to search.
#pragma once
#include <vector>

namespace std {

struct __link { __link *before, *after; };

template <class Key, class Item, class Less> class __sorted {
protected:
    struct __node : __link { Item item; };
    __link __ring = {&__ring, &__ring};
    vector<__node *> __nodes;
    Less __less;

    static const Key &__key(const Item &item) {
        if constexpr (is_same<const Key, const Item>::value) return item;
        else return item.first;
    }
    size_t __place(const Key &key) const {
        return std::partition_point(__nodes.begin(), __nodes.end(), [&](__node *n) { return __less(__key(n->item), key); }) - __nodes.begin();
    }
    __link *__at(size_t i) const { return i < size() ? __nodes[i] : (__link *)&__ring; }

public:
    typedef Key key_type;
    typedef Item value_type;
    struct iterator {
        __link *at;
        Item &operator*() const { return static_cast<__node *>(at)->item; }
        Item *operator->() const { return &**this; }
        iterator &operator++() { return at = at->after, *this; }
        iterator &operator--() { return at = at->before, *this; }
        iterator operator++(int) { return {std::exchange(at, at->after)}; }
        bool operator==(iterator other) const { return at == other.at; }
        bool operator!=(iterator other) const { return at != other.at; }
    };
    typedef iterator const_iterator;

    __sorted() {}
    __sorted(const __sorted &other) { insert(other.begin(), other.end()); }
    ~__sorted() { clear(); }
    __sorted &operator=(const __sorted &other) {
        if (this != &other) clear(), insert(other.begin(), other.end());
        return *this;
    }

    size_t size() const { return __nodes.size(); }
    bool empty() const { return __nodes.empty(); }
    iterator begin() const { return {__at(0)}; }
    iterator end() const { return {__at(size())}; }
    reverse_iterator<iterator> rbegin() const { return {end()}; }
    reverse_iterator<iterator> rend() const { return {begin()}; }
    iterator lower_bound(const Key &key) const { return {__at(__place(key))}; }
    iterator find(const Key &key) const {
        iterator at = lower_bound(key);
        return at != end() && !__less(key, __key(*at)) ? at : end();
    }
    size_t count(const Key &key) const { return find(key) != end(); }

    pair<iterator, bool> insert(const Item &item) {
        if (iterator old = find(__key(item)); old != end()) return {old, false};
        size_t i = __place(__key(item));
        __node *added = new __node{{__at(i)->before, __at(i)}, item};
        added->before->after = added->after->before = added;
        __nodes.push_back(added);
        memmove(&__nodes[i] + 1, &__nodes[i], (size() - 1 - i) * sizeof added);
        return {{__nodes[i] = added}, true};
    }
    template <class I> void insert(I first, I last) {
        for (; first != last; ++first) insert(*first);
    }
    template <class... Args> pair<iterator, bool> emplace(Args &&...args) { return insert(Item(std::forward<Args>(args)...)); }
    iterator erase(iterator at) {
        __link *after = at.at->after;
        (after->before = at.at->before)->after = after;
        __nodes.erase(__nodes.begin() + __place(__key(*at)));
        delete static_cast<__node *>(at.at);
        return {after};
    }
    size_t erase(const Key &key) { return count(key) && (erase(find(key)), true); }
    void clear() {
        for (__node *n : __nodes) delete n;
        __nodes.clear();
        __ring = {&__ring, &__ring};
    }
};

} // namespace std
