// outcomes: B 8
data {
  int<lower=1> J;
  int<lower=1> T;
  array[J, T] int<lower=0, upper=1> B;
}
parameters {
  vector[J] alpha;
  vector[T] ability;
}
model {
  alpha ~ normal(0, 2);  // prior
  ability ~ normal(0, 1);
  for (j in 1:J) B[j] ~ bernoulli_logit(ability - alpha[j]);
}
