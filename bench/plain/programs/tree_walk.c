#include "../plain.h"

typedef struct Node {
    struct Node *left, *right;
    uint32_t key;
} Node;

static Node nodes[ITEMS], *root;

static Node *insert(Node *tree, Node *node) {
    if (!tree)
        return node;
    if (node->key < tree->key)
        tree->left = insert(tree->left, node);
    else
        tree->right = insert(tree->right, node);
    return tree;
}

void set_up(void) {
    for (Node *node = nodes; node < nodes + ITEMS; node++) {
        node->key = random_below(60000);
        root = insert(root, node);
    }
}

static uint32_t height(const Node *tree) {
    if (!tree)
        return 0;
    uint32_t left = height(tree->left), right = height(tree->right);
    return 1 + (left > right ? left : right);
}

static uint32_t fold(const Node *tree, uint32_t sum) {
    return tree ? fold(tree->right, mix(fold(tree->left, sum), tree->key)) : sum;
}

static Node *mirror(Node *tree) {
    if (tree) {
        Node *left = mirror(tree->left);
        tree->left = mirror(tree->right);
        tree->right = left;
    }
    return tree;
}

uint32_t work(void) {
    return fold(mirror(root), height(root));
}
