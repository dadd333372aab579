data {
  int<lower=1> K;
  int<lower=1> J;
}
parameters {
  array[J] simplex[K] shares;
}
model {
  for (j in 1:J) shares[j] ~ dirichlet([1, 2, 5]' * j);
}
