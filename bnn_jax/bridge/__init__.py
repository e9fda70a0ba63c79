"""The Bridge Neural Network (Xu, Xiang and Huang): two towers, trained on a link graph."""
