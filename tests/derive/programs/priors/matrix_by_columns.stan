data {
  int<lower=1> K;
  int<lower=1> J;
}
parameters {
  vector[J] alpha;
  matrix[J, K] m;
  matrix[J, K] other;
}
model {
  alpha ~ normal(0, 2);  // prior
  for (k in 1:K) m[:, k] ~ normal(alpha * k, 1);
  to_vector(other) ~ normal([1, 2, 3, 4, 5, 6]', 0.5);
}
