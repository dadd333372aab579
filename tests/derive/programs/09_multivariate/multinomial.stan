// outcomes: C 2
// check: units
// replicates: unchecked
data {
  int<lower=1> K;
  int<lower=1> J;
  array[J, K] int<lower=0> C;
}
parameters {
  vector[K] beta;
}
model {
  beta ~ normal(0, 1);  // prior
  for (j in 1:J) C[j] ~ multinomial(softmax(beta * j));
}
