"""The jobs themselves, each a plain function over the engine and the retriever."""
